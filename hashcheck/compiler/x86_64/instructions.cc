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

bool sets_all_flags(std::string_view mnemonic) {
  const auto is_known = [](std::string_view stem) {
    return is_one_of(stem, "add", "and", "cmp", "neg", "or", "sub", "test", "xor");
  };
  const bool has_size = !mnemonic.empty() && contains("bwlq", mnemonic.substr(mnemonic.size() - 1));
  return is_known(mnemonic) || (has_size && is_known(mnemonic.substr(0, mnemonic.size() - 1)));
}

}  // namespace

bool is_prefix(std::string_view operation) {
  if (operation.ends_with(';')) operation.remove_suffix(1);
  return is_one_of(operation, "lock", "rep", "repe", "repz", "repne", "repnz", "notrack", "bnd",
                   "data16", "rex64", "addr32", "cs", "ds", "xacquire", "xrelease");
}

std::string_view for_gnu_assembler(std::string_view line) {
  // Prefixes on lines of their own, which pad calls for thread-local storage, draw warnings.
  if (line == "\tdata16") return "\t.byte 0x66";
  if (line == "\trex64") return "\t.byte 0x48";
  return line == "\t.intel_syntax" ? "\t.intel_syntax noprefix" : line;
}

bool are_flags_free(const Statement& before) {
  constexpr int kFarthest = 16;
  for (const Statement* next = &before; next - &before < kFarthest; ++next) {
    if (next->kind == Kind::kLabel) continue;
    if (next->kind == Kind::kCall || sets_all_flags(next->mnemonic)) return true;
    const bool leaves_flags_alone =
        next->mnemonic.starts_with("mov") || next->mnemonic.starts_with("lea");
    if (!leaves_flags_alone) break;
  }
  return false;
}

bool is_branch_thunk(std::string_view function) {
  return starts_with_any(function, "__llvm_retpoline_", "__llvm_lvi_thunk_", "__x86_indirect_thunk",
                         "__x86_return_thunk");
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
