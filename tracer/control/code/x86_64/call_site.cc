#include "tracer/control/code/x86_64/call_site.h"

#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <span>

#include "tracer/control/code/x86_64/instruction.h"
#include "tracer/control/code/x86_64/listing.h"

namespace drec {
namespace {

using Kind = InstructionFlow::Kind;

constexpr std::array<std::uint8_t, 2> kSyscall = {0x0f, 0x05};
// A short jump reaches from this far before its end to one byte less after it.
constexpr std::uint64_t kShortReach = 128;
// How far to look for branches where a function's bounds are unknown.
constexpr std::uint64_t kBranchReach = 2048;
constexpr std::uint64_t kLeastAlignment = 8;
constexpr std::uint64_t kUsualAlignment = 16;

std::optional<Listing> listing_at(FileReader& file, CodeMap& map, std::uint64_t offset) {
  const std::optional<Stretch> stretch = map.stretch_at(offset);
  if (!stretch || stretch->contents == Contents::kData) return std::nullopt;
  return stretch->is_function() ? list_whole(file, *stretch)
                                : list_around(file, *stretch, offset, kBranchReach);
}

// Nothing unless it confirms a syscall instruction there.
std::optional<Listing> listing_of_call(FileReader& file, CodeMap& map, std::uint64_t offset) {
  if (!std::ranges::equal(file.view(offset, kSyscall.size()), kSyscall)) return std::nullopt;
  std::optional<Listing> listing = listing_at(file, map, offset);
  if (!listing || listing->find(offset)->offset != offset) return std::nullopt;
  return listing;
}

// Consecutive listings that cover `wanted`, or as much of it around `first` as decodes.
std::deque<Listing> widen(FileReader& file, CodeMap& map, Listing first, CodeRange wanted) {
  std::deque<Listing> listings;
  listings.push_back(std::move(first));
  for (std::uint64_t begin = 0; (begin = listings.front().offsets().begin) > wanted.begin;) {
    std::optional<Listing> before = listing_at(file, map, begin - 1);
    if (!before || before->offsets().end != begin) break;
    listings.push_front(*std::move(before));
  }
  for (std::uint64_t end = 0; (end = listings.back().offsets().end) < wanted.end;) {
    std::optional<Listing> after = listing_at(file, map, end);
    if (!after || after->offsets().begin != end) break;
    listings.push_back(*std::move(after));
  }
  return listings;
}

bool has_hidden_entries(const Listing& function) {
  return function.stretch.contents == Contents::kFunctionWithLandingPads ||
         std::ranges::count(function.instructions, Kind::kComputedJump, &CodeInstruction::kind) !=
             0;
}

bool is_loop_head(const Listing& listing, std::uint64_t offset) {
  return std::ranges::any_of(listing.instructions, [&](const CodeInstruction& branch) {
    return branch.branch_target == offset && branch.offset >= offset && branch.kind != Kind::kCall;
  });
}

// The part of a run of padding instructions that nothing falls into or enters unseen. Its end
// depends on the run alone, which keeps the slots the same for every call.
std::optional<CodeRange> dead_part(const Listing& listing, const CodeInstruction& previous,
                                   std::span<const CodeInstruction> run) {
  CodeRange range{run.front().offset, run.back().end()};
  const Stretch& stretch = listing.stretch;
  if (range.end == stretch.offsets.end) {
    // A call that ends a function does not return.
    const bool ends_function = range.begin == stretch.offsets.begin && previous.kind == Kind::kCall;
    if (previous.falls_through() && !ends_function) return std::nullopt;
  } else {
    if (previous.falls_through() || range.end == listing.offsets().end) return std::nullopt;
    if (stretch.is_function() && has_hidden_entries(listing)) return std::nullopt;
    // Compilers let the padding before a loop run, so a label that we cannot see may precede it.
    if (is_loop_head(listing, range.end)) return std::nullopt;
    if (std::ranges::count(run, Kind::kNop, &CodeInstruction::kind) != 0) {
      // NOPs past the boundary may open a function, as may one-byte NOPs: alignment uses long ones.
      range.end = std::min(range.end, (range.begin + kUsualAlignment - 1) & ~(kUsualAlignment - 1));
      if (std::ranges::count(run, 1, &CodeInstruction::size) > 1) return std::nullopt;
    }
  }
  if (range.end % kLeastAlignment != 0) return std::nullopt;
  return range;
}

// The dead padding that begins before the end of `wanted` and ends after its start.
std::vector<CodeRange> dead_padding(const std::deque<Listing>& listings, CodeRange wanted) {
  std::vector<CodeRange> found;
  const CodeInstruction* previous = nullptr;
  for (const Listing& listing : listings) {
    if (!listing.stretch.trails_function) previous = nullptr;
    const auto end = listing.instructions.end();
    for (auto next = listing.instructions.begin(); next != end; previous = &next[-1]) {
      const auto first = next++;
      if (!first->is_padding()) continue;
      next = std::find_if_not(next, end, std::mem_fn(&CodeInstruction::is_padding));
      if (previous == nullptr || first->offset >= wanted.end || next[-1].end() <= wanted.begin) {
        continue;
      }
      const std::optional<CodeRange> dead = dead_part(listing, *previous, {first, next});
      const auto enters = [&](const Listing& other) { return other.refers_into(*dead); };
      if (dead && std::ranges::none_of(listings, enters)) found.push_back(*dead);
    }
  }
  return found;
}

}  // namespace

std::optional<CodeRange> displaceable_before_call(FileReader& file, CodeMap& map,
                                                  std::uint64_t syscall_offset) {
  const std::optional<Listing> listing = listing_of_call(file, map, syscall_offset);
  const CodeInstruction* before = listing ? listing->find(syscall_offset - 1) : nullptr;
  if (before == nullptr || before->size < kJumpSize) return std::nullopt;
  if (!is_displaceable(file.view(before->offset, before->size))) return std::nullopt;
  if (listing->refers_into({before->offset + 1, before->end()})) return std::nullopt;

  // If the guest may have jumped straight to the call, it may have jumped over data.
  const std::uint64_t entry = listing->run_up_to(*before).front().offset;
  if (listing->refers_into({syscall_offset, syscall_offset + 1}) &&
      entry != listing->offsets().begin && !listing->branches_into({entry, syscall_offset})) {
    return std::nullopt;
  }
  return CodeRange{before->offset, before->end()};
}

std::vector<std::uint64_t> slots_near_call(FileReader& file, CodeMap& map,
                                           std::uint64_t syscall_offset) {
  std::optional<Listing> listing = listing_of_call(file, map, syscall_offset);
  if (!listing) return {};
  const std::uint64_t origin = syscall_offset + kSyscall.size();
  const CodeRange reach{origin - std::min(origin, kShortReach), origin + kShortReach};
  // Wider, to see the short jumps of other functions into the same padding.
  const CodeRange context{reach.begin - std::min(reach.begin, kShortReach),
                          reach.end + kShortReach};

  std::vector<std::uint64_t> slots;
  for (CodeRange dead : dead_padding(widen(file, map, *std::move(listing), context), reach)) {
    while (dead.size() >= kJumpSize) {
      dead.end -= kJumpSize;
      if (reach.contains(dead.end)) slots.push_back(dead.end);
    }
  }
  const auto nearness = [&](std::uint64_t slot) {
    return std::pair{std::max(slot, origin) - std::min(slot, origin), slot};
  };
  std::sort(slots.begin(), slots.end(), [&](std::uint64_t left, std::uint64_t right) {
    return nearness(left) < nearness(right);
  });
  return slots;
}

}  // namespace drec
