#include "replayer/search/x86_64/probe_place.h"

#include <algorithm>
#include <array>

#include "replayer/search/x86_64/probe_code.h"
#include "tracer/control/x86_64/instructions.h"

namespace drec {
namespace {

// Invalid in 64-bit mode on all CPUs. The top byte of a distance decides its sign and its size.
constexpr std::array<std::uint8_t, 13> kInvalidOpcodes{0x06, 0x07, 0x0e, 0xea, 0x16, 0x17, 0x1e,
                                                       0x1f, 0x27, 0x2f, 0xce, 0x37, 0x3f};

constexpr Range kUserSpace = Range::between(GuestAddress{1 << 20}, GuestAddress{0x7fff'ffff'f000});
// The kernel grows a stack only up to this distance from another mapping.
constexpr std::uint64_t kStackMargin = std::uint64_t{2} << 20;

ProbePlace place_at(GuestAddress origin, bool is_self_guarding) {
  return {{origin.page_start(), kMostProbeBytes + kPageSize}, origin, is_self_guarding};
}

}  // namespace

std::optional<ProbePlace> find_probe_place(std::span<const MapsEntry> maps,
                                           const Registers& wanted) {
  // The stack may grow during the search, and may have been deeper than it is at the position.
  constexpr std::uint64_t kStackRoom = std::uint64_t{1} << 30;
  const Range stack{wanted.sp() - kStackRoom, kStackRoom};
  const auto is_free = [&](const ProbePlace& place) {
    const Range padded{place.pages.start, place.pages.size + kStackMargin};
    return kUserSpace.contains(padded.start) && kUserSpace.contains(padded.end()) &&
           !stack.overlaps(padded) && std::ranges::none_of(maps, [&](const MapsEntry& mapping) {
             return mapping.range.overlaps(padded);
           });
  };

  const GuestAddress anchor = wanted.ip();
  for (const std::uint8_t top : kInvalidOpcodes) {
    const auto distance = static_cast<std::int32_t>(std::uint32_t{top} << 24 | 0x060606);
    const ProbePlace place = place_at(anchor + kJumpSize + distance, true);
    if (is_free(place)) return place;
  }

  std::optional<ProbePlace> nearest;
  const auto distance_to = [&](const ProbePlace& place) {
    return std::max(place.origin, anchor) - std::min(place.origin, anchor);
  };
  for (const MapsEntry& mapping : maps) {
    for (const GuestAddress origin :
         {mapping.range.start - 2 * kStackMargin, mapping.range.end()}) {
      const ProbePlace place = place_at(origin, false);
      if ((!nearest || distance_to(place) < distance_to(*nearest)) && is_free(place))
        nearest = place;
    }
  }
  return nearest;
}

}  // namespace drec
