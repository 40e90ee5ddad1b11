#include "hashcheck/compiler/x86_64/instructions.h"

#include <algorithm>
#include <charconv>

namespace drec::compiler {
namespace {

using Kind = Statement::Kind;

template <typename... Stems>
bool starts_with_any(std::string_view word, Stems... stems) {
  return (word.starts_with(stems) || ...);
}

Kind kind_of_jump(const Line& line) {
  const bool is_tail_call = contains(line.comment, "TAILCALL") || contains(line.comment, "sibcall");
  if (!line.operation.starts_with("jmp")) return is_tail_call ? Kind::kBranchOut : Kind::kBranch;
  if (is_tail_call) return Kind::kLeave;
  return line.operands.starts_with(".L") && !contains(line.operands, "[") ? Kind::kJump
                                                                          : Kind::kComputedJump;
}

Kind kind_of(const Line& line) {
  const std::string_view mnemonic = line.operation;
  if (mnemonic.starts_with('j')) return kind_of_jump(line);
  if (is_one_of(mnemonic, "ret", "retq", "ud2")) return Kind::kLeave;
  if (is_one_of(mnemonic, "call", "callq")) {
    // A TLS descriptor's function keeps all registers, and the compiler relies on that.
    const bool is_descriptor =
        contains(line.operands, "@TLSCALL") || contains(line.operands, "@tlscall");
    return is_descriptor ? Kind::kPlain : Kind::kCall;
  }
  const bool fuses = starts_with_any(mnemonic, "cmp", "test", "add", "sub", "and", "inc", "dec");
  return fuses ? Kind::kCompare : Kind::kPlain;
}

}  // namespace

bool is_prefix(std::string_view operation) {
  if (operation.ends_with(';')) operation.remove_suffix(1);
  return is_one_of(operation, "lock", "rep", "repe", "repz", "repne", "repnz", "notrack", "bnd",
                   "data16", "rex64", "addr32", "cs", "ds", "xacquire", "xrelease");
}

bool begins_tls_call(const Line& line) {
  return contains(line.operands, "@tlsgd") || contains(line.operands, "@tlsld") ||
         contains(line.operands, "@TLSGD") || contains(line.operands, "@TLSLD");
}

Statement classify_instruction(const Line& line) {
  Line bare = line;
  while (is_prefix(bare.operation)) bare = Line{bare.operands};
  bare.comment = line.comment;
  // Retpolines and outlined sanitizer checks have the register in their names.
  const bool needs_r11 = contains(bare.operands, "r11") || contains(bare.operands, "R11") ||
                         contains(bare.operands, "__morestack");
  return {.kind = kind_of(bare),
          .mnemonic = bare.operation,
          .label = bare.operands,
          .needs_scratch_register = needs_r11};
}

bool may_transfer_control(std::span<const std::string_view> words) {
  return std::ranges::any_of(words, [](std::string_view word) {
    return is_one_of(word, "syscall", "sysenter", "int", "call", "callq", "ret", "retq", ".byte");
  });
}

void note_registers(std::span<const std::string_view> words, Function& function) {
  for (const std::string_view word : words) {
    if (is_one_of(word, "r11", "r11d", "r11w", "r11b")) function.uses_scratch_register = true;
    if (word == "vzeroall") function.vector_registers.set();
    if (!starts_with_any(word, "xmm", "ymm", "zmm")) continue;
    std::size_t number = SIZE_MAX;
    std::from_chars(word.data() + 3, word.data() + word.size(), number);
    if (number < function.vector_registers.size()) function.vector_registers.set(number);
    if (word.front() != 'x') function.uses_avx = true;
  }
}

}  // namespace drec::compiler
