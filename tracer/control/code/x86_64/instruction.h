// What the analysis needs to know about one instruction.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/bytes.h"

namespace drec {

inline constexpr std::size_t kLongestInstruction = 15;
inline constexpr std::size_t kJumpSize = 5;

struct CodeInstruction {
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
  std::optional<std::uint64_t> operand_target;  // Of an operand relative to rip.
  std::uint8_t size = 0;
  std::uint8_t prefix_size = 0;
  Kind kind = Kind::kOrdinary;
  bool is_plausible = false;  // Compilers and people write it for user mode.
  bool loads_eax = false;     // In one of the ways that select a cpuid leaf.

  std::uint64_t end() const { return offset + size; }
  bool is_padding() const { return kind == Kind::kNop || kind == Kind::kBreakpoint; }
  bool falls_through() const {
    return kind != Kind::kJump && kind != Kind::kComputedJump && kind != Kind::kExit;
  }
};

// Decodes the instruction at the start of `code`, which lies at `offset` in its file.
std::optional<CodeInstruction> decode_instruction(ByteView code, std::uint64_t offset);

// Whether the instruction does the same at any address, and touches no memory but the top of the
// stack.
bool is_displaceable(ByteView instruction);

}  // namespace drec
