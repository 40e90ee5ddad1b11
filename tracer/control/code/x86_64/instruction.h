// What the analysis needs to know about one instruction.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/bytes.h"

namespace drec {

inline constexpr std::size_t kLongestInstruction = 15;
inline constexpr std::size_t kJumpSize = 5;

// Where an instruction lies, and where control goes from it.
struct InstructionFlow {
  enum class Kind : std::uint8_t {
    kOrdinary,
    kNop,
    kBreakpoint,
    kCall,
    kConditionalJump,
    kJump,
    kComputedJump,  // May land anywhere in its function.
    kExit,          // ret, ud2, hlt, or a jump through a global pointer.
  };

  std::uint64_t offset = 0;
  std::optional<std::uint64_t> branch_target;
  std::uint8_t size = 0;
  std::uint8_t prefix_size = 0;
  Kind kind = Kind::kOrdinary;

  std::uint64_t end() const { return offset + size; }
  bool is_padding() const { return kind == Kind::kNop || kind == Kind::kBreakpoint; }
  bool falls_through() const {
    return kind != Kind::kJump && kind != Kind::kComputedJump && kind != Kind::kExit;
  }
};

struct CodeInstruction : InstructionFlow {
  std::optional<std::uint64_t> operand_target;  // Of an operand relative to rip.
  bool loads_eax = false;                       // In one of the ways that select a cpuid leaf.
};

// Both decode the instruction at the start of `code`, which lies at `offset` in its file. The first
// is faster; the second refuses what neither compilers nor people write for user mode.
std::optional<InstructionFlow> decode_flow(ByteView code, std::uint64_t offset);
std::optional<CodeInstruction> decode_plausible(ByteView code, std::uint64_t offset);

// Whether the instruction does the same at any address, and touches no memory but the top of the
// stack.
bool is_displaceable(ByteView instruction);

}  // namespace drec
