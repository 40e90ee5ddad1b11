#include "tracer/control/code/x86_64/opcode_judge.h"

#include <algorithm>

#include "tracer/control/code/x86_64/instruction.h"
#include "tracer/control/code/x86_64/listing.h"

namespace drec {
namespace {

constexpr std::int64_t kBaseAllowance = 8 << 20;
constexpr std::uint64_t kReach = 256;
// How many instructions before a cpuid its leaf may be selected.
constexpr std::size_t kLeafDistance = 12;
// Data does not decode as this many bytes of plausible, consistent code.
constexpr std::uint64_t kConvincingLead = 128;

// The roles of a byte. An opcode's is kOpcode plus the number of prefixes before it.
constexpr std::uint8_t kUnreached = 0;
constexpr std::uint8_t kOther = 1;
constexpr std::uint8_t kOpcode = 2;

bool selects_leaf(const Listing& listing, const CodeInstruction& cpuid) {
  const std::span<const CodeInstruction> run = listing.run_up_to(cpuid);
  if (std::ranges::any_of(run.last(std::min(run.size(), kLeafDistance)),
                          &CodeInstruction::loads_eax)) {
    return true;
  }
  // Or code elsewhere did, and branches here.
  return cpuid.offset - listing.offsets().begin >= kConvincingLead &&
         listing.branches_into({run.front().offset, cpuid.end()});
}

}  // namespace

OpcodeJudge::OpcodeJudge(FileReader& file, CodeMap& map, std::uint64_t size)
    : file_(file), map_(map), allowance_(kBaseAllowance + static_cast<std::int64_t>(size)) {}

std::optional<std::uint64_t> OpcodeJudge::instruction_start(std::uint64_t offset) {
  return judge(offset, Evidence::kBoundaries);
}

bool OpcodeJudge::is_real_cpuid(std::uint64_t offset) {
  return judge(offset, Evidence::kLeafSelection).has_value();
}

std::optional<std::uint64_t> OpcodeJudge::judge(std::uint64_t offset, Evidence needed) {
  allowance_ -= 2 * kReach;
  if (has_given_up()) return std::nullopt;
  const std::optional<Stretch> stretch = map_.stretch_at(offset);
  if (!stretch || stretch->contents == Contents::kData) return std::nullopt;
  if (stretch->is_function()) {
    if (!followed_.contains(offset)) follow_branches(stretch->offsets);
    const std::uint8_t role = roles_[offset - followed_.begin];
    if (role >= kOpcode) return offset - (role - kOpcode);
    if (role == kOther) return std::nullopt;
    // Data, or code that only a jump table or the unwinder leads to.
  }
  return judge_by_surroundings(*stretch, offset, needed);
}

void OpcodeJudge::follow_branches(CodeRange function) {
  allowance_ -= static_cast<std::int64_t>(function.size());
  followed_ = function;
  roles_.assign(function.size(), kUnreached);
  const ByteView code = file_.view(function.begin, function.size());
  std::vector<bool> is_decoded(code.size());
  std::vector<std::uint64_t> pending{0};
  while (!pending.empty()) {
    std::uint64_t at = pending.back();
    pending.pop_back();
    while (at < code.size() && !is_decoded[at]) {
      is_decoded[at] = true;
      const std::optional<InstructionFlow> instruction = decode_flow(code.subspan(at), at);
      if (!instruction) break;
      const std::uint64_t opcode = at + instruction->prefix_size;
      for (; at < instruction->end(); ++at) {
        // A byte that two instructions share cannot be patched for one of them.
        const bool is_opcode = at == opcode && roles_[at] == kUnreached;
        roles_[at] = is_opcode ? kOpcode + instruction->prefix_size : kOther;
      }
      if (instruction->branch_target) pending.push_back(*instruction->branch_target);
      if (!instruction->falls_through()) break;
    }
  }
}

std::optional<std::uint64_t> OpcodeJudge::judge_by_surroundings(const Stretch& stretch,
                                                                std::uint64_t offset,
                                                                Evidence needed) {
  const std::optional<Listing> listing = list_around(file_, stretch, offset, kReach);
  if (!listing) return std::nullopt;
  const CodeInstruction& instruction = *listing->find(offset);
  if (instruction.offset + instruction.prefix_size != offset) return std::nullopt;
  if (needed == Evidence::kLeafSelection &&
      (instruction.prefix_size != 0 || !selects_leaf(*listing, instruction))) {
    return std::nullopt;
  }
  return instruction.offset;
}

}  // namespace drec
