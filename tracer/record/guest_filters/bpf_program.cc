#include "tracer/record/guest_filters/bpf_program.h"

#include <array>
#include <bitset>
#include <cstring>

#include "base/bytes.h"

namespace drec {
namespace {

using Word = std::uint32_t;

constexpr Word kWordBits = 32;

bool has_operand_bits_only(const sock_filter& step) {
  return step.code == (BPF_CLASS(step.code) | BPF_OP(step.code) | BPF_SRC(step.code));
}

bool is_valid_arithmetic(const sock_filter& step) {
  const bool takes_x = BPF_SRC(step.code) == BPF_X;
  switch (BPF_OP(step.code)) {
    case BPF_ADD:
    case BPF_SUB:
    case BPF_MUL:
    case BPF_AND:
    case BPF_OR:
    case BPF_XOR:
      return true;
    case BPF_DIV:
      return takes_x || step.k != 0;
    case BPF_LSH:
    case BPF_RSH:
      return takes_x || step.k < kWordBits;
    default:
      return step.code == (BPF_ALU | BPF_NEG);
  }
}

bool is_valid_branch(const sock_filter& step, std::size_t steps_after) {
  const int test = BPF_OP(step.code);
  return (test == BPF_JEQ || test == BPF_JGE || test == BPF_JGT || test == BPF_JSET) &&
         step.jt < steps_after && step.jf < steps_after;
}

bool is_valid(const sock_filter& step, std::size_t steps_after) {
  switch (step.code) {
    case BPF_LD | BPF_ABS:
      return step.k < sizeof(seccomp_data) && step.k % sizeof(Word) == 0;
    case BPF_LD | BPF_MEM:
    case BPF_LDX | BPF_MEM:
    case BPF_ST:
    case BPF_STX:
      return step.k < BPF_MEMWORDS;
    case BPF_JMP | BPF_JA:
      return step.k < steps_after;
    case BPF_LD | BPF_LEN:
    case BPF_LDX | BPF_LEN:
    case BPF_LD | BPF_IMM:
    case BPF_LDX | BPF_IMM:
    case BPF_MISC | BPF_TAX:
    case BPF_MISC | BPF_TXA:
    case BPF_RET | BPF_K:
    case BPF_RET | BPF_A:
      return true;
    default:
      if (!has_operand_bits_only(step)) return false;
      if (BPF_CLASS(step.code) == BPF_ALU) return is_valid_arithmetic(step);
      return BPF_CLASS(step.code) == BPF_JMP && is_valid_branch(step, steps_after);
  }
}

// Jumps only lead forwards, so one pass finds the words that every way to a step has stored.
bool loads_only_stored_words(const std::vector<sock_filter>& code) {
  using Words = std::bitset<BPF_MEMWORDS>;
  std::vector<Words> stored(code.size() + 1, ~Words{});
  stored[0].reset();
  for (std::size_t at = 0; at < code.size(); ++at) {
    const sock_filter& step = code[at];
    const bool loads = step.code == (BPF_LD | BPF_MEM) || step.code == (BPF_LDX | BPF_MEM);
    if (loads && !stored[at][step.k]) return false;
    if (step.code == BPF_ST || step.code == BPF_STX) stored[at].set(step.k);
    const bool jumps = BPF_CLASS(step.code) == BPF_JMP;
    const bool always = step.code == (BPF_JMP | BPF_JA);
    for (const Word skipped : {always ? step.k : step.jt, always ? step.k : step.jf}) {
      stored[at + 1 + (jumps ? skipped : 0)] &= stored[at];
    }
  }
  return true;
}

Word calculate(int operation, Word left, Word right) {
  switch (operation) {
    case BPF_ADD:
      return left + right;
    case BPF_SUB:
      return left - right;
    case BPF_MUL:
      return left * right;
    case BPF_DIV:
      return left / right;
    case BPF_AND:
      return left & right;
    case BPF_OR:
      return left | right;
    case BPF_XOR:
      return left ^ right;
    case BPF_LSH:
      return left << right % kWordBits;
    case BPF_RSH:
      return left >> right % kWordBits;
    default:
      return -left;
  }
}

Word steps_skipped(const sock_filter& step, Word left, Word right) {
  switch (BPF_OP(step.code)) {
    case BPF_JEQ:
      return left == right ? step.jt : step.jf;
    case BPF_JGE:
      return left >= right ? step.jt : step.jf;
    case BPF_JGT:
      return left > right ? step.jt : step.jf;
    case BPF_JSET:
      return (left & right) != 0 ? step.jt : step.jf;
    default:
      return step.k;
  }
}

using Memory = std::array<Word, BPF_MEMWORDS>;

Word load(const sock_filter& step, const seccomp_data& data, const Memory& memory) {
  if (BPF_MODE(step.code) == BPF_MEM) return memory[step.k];
  if (BPF_MODE(step.code) == BPF_LEN) return sizeof data;
  Word word = step.k;
  if (BPF_MODE(step.code) == BPF_ABS) std::memcpy(&word, &bytes_of(data)[step.k], sizeof word);
  return word;
}

}  // namespace

std::optional<BpfProgram> BpfProgram::check(std::vector<sock_filter> code) {
  if (code.empty() || code.size() > BPF_MAXINSNS || BPF_CLASS(code.back().code) != BPF_RET) {
    return std::nullopt;
  }
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (!is_valid(code[at], code.size() - at - 1)) return std::nullopt;
  }
  if (!loads_only_stored_words(code)) return std::nullopt;
  return BpfProgram{std::move(code)};
}

std::optional<Word> BpfProgram::run(const seccomp_data& data, std::size_t known_bytes) const {
  Word a = 0;
  Word x = 0;
  Memory memory{};
  for (std::size_t at = 0;; ++at) {
    const sock_filter& step = code_[at];
    if (step.code == (BPF_LD | BPF_ABS) && step.k >= known_bytes) return std::nullopt;
    const Word operand = BPF_SRC(step.code) == BPF_X ? x : step.k;
    switch (BPF_CLASS(step.code)) {
      case BPF_LD:
        a = load(step, data, memory);
        break;
      case BPF_LDX:
        x = load(step, data, memory);
        break;
      case BPF_ST:
        memory[step.k] = a;
        break;
      case BPF_STX:
        memory[step.k] = x;
        break;
      case BPF_ALU:
        if (BPF_OP(step.code) == BPF_DIV && operand == 0) return 0;
        a = calculate(BPF_OP(step.code), a, operand);
        break;
      case BPF_JMP:
        at += steps_skipped(step, a, operand);
        break;
      case BPF_MISC:
        a = x = BPF_MISCOP(step.code) == BPF_TAX ? a : x;
        break;
      default:
        return BPF_RVAL(step.code) == BPF_A ? a : step.k;
    }
  }
}

}  // namespace drec
