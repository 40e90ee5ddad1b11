// One function of a compiler's assembly text, as far as instrumenting it needs.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace drec::compiler {

struct Statement {
  enum class Kind : std::uint8_t {
    kLabel,  // That control reaches other than by falling through.
    kPlain,
    kCompare,  // The CPU fuses it with a branch that follows at once.
    kCall,
    kOpaque,  // Inline assembly that may make calls, or jump to any label whose address it has.
    kBranch,
    kBranchOut,  // A conditional tail call.
    kJump,
    kComputedJump,
    kLeave,  // A return, a tail call or a trap.
    kEndOfPart,
  };

  Kind kind = Kind::kPlain;
  std::size_t line = 0;  // Code that is to run before the statement goes before this line.
  std::string_view mnemonic{};
  std::string_view label{};  // Its name, or where it jumps to.
  bool needs_scratch_register = false;
  bool frame_moves_with_stack = false;  // The unwinder finds the frame by the stack pointer here.
};

// A stretch of a function in one section: compilers move cold code away.
struct Part {
  std::size_t first_line = 0;
  std::size_t end_line = 0;
};

struct Function {
  std::string_view name;
  bool is_global = false;
  std::vector<Statement> statements{};
  std::vector<Part> parts{};

  bool uses_scratch_register = false;
  bool has_opaque_code = false;
  bool uses_avx = false;
  std::bitset<16> vector_registers{};
};

}  // namespace drec::compiler
