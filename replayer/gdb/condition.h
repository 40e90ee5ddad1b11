// The conditions of breakpoints, which gdb compiles to the bytecode of its "agent expressions".
// Judging them here saves a round trip to gdb at each pass.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/memory_reader.h"
#include "base/x86_64/registers.h"

namespace drec::gdb {

// A program for a stack machine of words. It only jumps ahead, and each path leads to a kEnd.
struct Condition {
  static constexpr std::size_t kMaxSteps = 256;
  static constexpr std::size_t kMaxDepth = 24;

  enum class Operation : std::uint8_t {
    // These replace the two topmost words, of which the upper is the right operand.
    kAdd,
    kSubtract,
    kMultiply,
    kDivideSigned,
    kDivide,
    kRemainderSigned,
    kRemainder,
    kShiftLeft,
    kShiftRightSigned,
    kShiftRight,
    kAnd,
    kOr,
    kXor,
    kIsEqual,
    kIsLessSigned,
    kIsLess,
    // These replace the topmost.
    kIsZero,
    kComplement,
    kExtendSign,  // From `operand` bits: 1 to 64.
    kExtendZero,
    kLoad,  // `operand` bytes.
    // These push one.
    kConstant,
    kRegister,
    kPick,  // The word with `operand` others above it.
    // The rest.
    kBury,  // Puts the topmost below `operand` others.
    kDrop,
    kJumpIf,  // To the step `operand`, unless the word that it pops is zero.
    kJump,
    kEnd,  // The topmost is the result.
  };

  struct Step {
    Operation operation = Operation::kEnd;
    std::uint64_t operand = 0;
    std::size_t depth = 0;  // Of the stack, before it.
  };

  // Takes any bytes. Nothing if they are bad, too many, or need more than integers.
  static std::optional<Condition> parse(std::string_view bytecode);

  // Nothing if it reads what cannot be read, or if C leaves the result undefined.
  std::optional<std::uint64_t> evaluate(const Registers& registers,
                                        const MemoryReader& memory) const;

  std::vector<Step> steps;
};

}  // namespace drec::gdb
