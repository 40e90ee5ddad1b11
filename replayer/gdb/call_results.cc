#include "replayer/gdb/call_results.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace drec::gdb {
namespace {

// For gdb to read one member of an object.
constexpr std::uint64_t kLargestOffset = 4096;
constexpr std::size_t kMostPointers = 1 << 16;

// A module's zeroed variables follow its file.
bool is_static(GuestAddress address, const std::vector<TimelineMapping>& mappings) {
  const auto own = std::ranges::find_if(
      mappings, [&](const TimelineMapping& each) { return each.range.contains(address); });
  if (own == mappings.end()) return false;
  return !own->path.empty() || (own != mappings.begin() && !own[-1].path.empty() &&
                                own[-1].range.end() == own->range.start);
}

}  // namespace

Result<bool> CallResults::holds(GuestAddress address) const {
  const auto next = pointers_.upper_bound(address);
  if (next == pointers_.begin()) return false;
  const std::uint64_t offset = address - *std::prev(next);
  // Beside a static buffer lie the variables that the user is likely to look at next.
  return offset == 0 ||
         (offset < kLargestOffset && !is_static(address, DREC_TRY(timeline_.mappings())));
}

Result<Bytes> CallResults::read(Range range) {
  if (!DREC_TRY(holds(range.start))) return timeline_.read_memory_behind_excursion(range);
  Bytes bytes = timeline_.read_memory(range);
  if (pointers_.size() > kMostPointers) return bytes;
  if (std::ranges::count(bytes, 0) == 0) add(range.end());
  for (std::size_t at = 0; at + sizeof(GuestAddress) <= bytes.size(); at += sizeof(GuestAddress)) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    add(GuestAddress{word});
  }
  return bytes;
}

}  // namespace drec::gdb
