#include "tracer/control/code/x86_64/listing.h"

#include <algorithm>

namespace drec {
namespace {

// Fewer bytes than this before an instruction say too little about where it starts.
constexpr std::uint64_t kShortestLead = 32;

// A piece of a file that is in memory.
struct Window {
  Window(FileReader& file, CodeRange wanted)
      : bytes(file.view(wanted.begin, wanted.size())),
        offsets{wanted.begin, wanted.begin + bytes.size()} {}

  std::optional<CodeInstruction> plausible_at(std::uint64_t offset) const {
    if (!offsets.contains(offset)) return std::nullopt;
    return decode_plausible(bytes.subspan(offset - offsets.begin), offset);
  }

  ByteView bytes;
  CodeRange offsets;
};

// In code, one of any 15 consecutive bytes starts an instruction, and decoding from the others soon
// fails or falls into step with it. Returns the first offset that all surviving attempts share.
std::optional<std::uint64_t> resynchronise(const Window& window, std::uint64_t from,
                                           std::uint64_t limit) {
  unsigned attempts = (1U << kLongestInstruction) - 1;  // Bit n: one stands at `from` + n.
  for (; attempts != 0 && from <= limit; ++from, attempts >>= 1) {
    if (attempts == 1) return from;
    if ((attempts & 1) == 0) continue;
    if (const auto instruction = window.plausible_at(from)) attempts |= 1U << instruction->size;
  }
  return std::nullopt;
}

std::vector<CodeInstruction> sweep(const Window& window, CodeRange range) {
  std::vector<CodeInstruction> instructions;
  for (std::uint64_t offset = range.begin; offset < range.end;) {
    const std::optional<CodeInstruction> instruction = window.plausible_at(offset);
    if (!instruction) {
      // Code does not run into data, so the data began earlier.
      while (!instructions.empty() && instructions.back().falls_through()) instructions.pop_back();
      break;
    }
    instructions.push_back(*instruction);
    offset = instruction->end();
  }
  return instructions;
}

bool branches_land_on_boundaries(const Listing& listing) {
  return std::ranges::all_of(listing.instructions, [&](const CodeInstruction& branch) {
    const CodeInstruction* hit =
        branch.branch_target ? listing.find(*branch.branch_target) : nullptr;
    if (hit == nullptr || hit->offset == *branch.branch_target) return true;
    // Older glibc skips a lock prefix while it has one thread.
    return hit->offset == branch.end() && hit->prefix_size != 0 &&
           *branch.branch_target == hit->offset + 1;
  });
}

}  // namespace

const CodeInstruction* Listing::find(std::uint64_t offset) const {
  const auto found =
      std::partition_point(instructions.begin(), instructions.end(),
                           [&](const CodeInstruction& other) { return other.end() <= offset; });
  return found != instructions.end() && found->offset <= offset ? &*found : nullptr;
}

std::span<const CodeInstruction> Listing::run_up_to(const CodeInstruction& last) const {
  const CodeInstruction* first = &last;
  while (first != instructions.data() && first[-1].falls_through()) --first;
  return {first, &last + 1};
}

bool Listing::branches_into(CodeRange range) const {
  return std::ranges::any_of(instructions, [&](const CodeInstruction& instruction) {
    return instruction.branch_target && range.contains(*instruction.branch_target);
  });
}

bool Listing::refers_into(CodeRange range) const {
  return branches_into(range) ||
         std::ranges::any_of(instructions, [&](const CodeInstruction& instruction) {
           return instruction.operand_target && range.contains(*instruction.operand_target);
         });
}

std::optional<Listing> list_whole(FileReader& file, const Stretch& stretch) {
  Listing listing{stretch, sweep(Window{file, stretch.offsets}, stretch.offsets)};
  if (listing.find(stretch.offsets.end - 1) == nullptr) return std::nullopt;
  if (!branches_land_on_boundaries(listing)) return std::nullopt;
  return listing;
}

std::optional<Listing> list_around(FileReader& file, const Stretch& stretch, std::uint64_t offset,
                                   std::uint64_t reach) {
  const std::uint64_t behind = offset - stretch.offsets.begin;
  const std::uint64_t end = std::min(stretch.offsets.end, offset + reach);
  const Window window{
      file,
      {offset - std::min(behind, reach), std::min(stretch.offsets.end, end + kLongestInstruction)}};
  for (std::uint64_t lead = reach; lead >= kShortestLead; lead /= 2) {
    const std::optional<std::uint64_t> begin =
        behind <= lead ? stretch.offsets.begin : resynchronise(window, offset - lead, offset);
    if (!begin) continue;
    Listing listing{stretch, sweep(window, {*begin, end})};
    if (listing.find(offset) != nullptr && branches_land_on_boundaries(listing)) return listing;
  }
  return std::nullopt;
}

}  // namespace drec
