#include "replayer/inspect/call_frame_rules.h"

#include <dwarf.h>

#include <array>
#include <span>
#include <vector>

namespace drec {
namespace {

using Word = std::uint64_t;

// The operations that compilers, linkers and C libraries put in call frame information.
class Evaluator {
 public:
  Evaluator(const Frame& frame, const MemoryReader& memory) : frame_(frame), memory_(memory) {}

  void set_frame_address(Word address) { frame_address_ = address; }

  std::optional<Word> value_of(std::span<const Dwarf_Op> expression) {
    stack_.clear();
    for (const Dwarf_Op& operation : expression) {
      const std::optional<Word> result = apply(operation);
      if (!result) return std::nullopt;
      stack_.push_back(*result);
    }
    return pop();
  }

  std::optional<Word> value_at(std::span<const Dwarf_Op> location) {
    const Dwarf_Op& last = location.back();
    if (last.atom == DW_OP_regx) return register_plus(last.number, 0);
    if (last.atom == DW_OP_stack_value) return value_of(location.first(location.size() - 1));
    return load(value_of(location));
  }

 private:
  // Pops the operands and returns the result.
  std::optional<Word> apply(const Dwarf_Op& operation) {
    const unsigned atom = operation.atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) return atom - DW_OP_lit0;
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts) return operation.number;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
      return register_plus(atom - DW_OP_breg0, operation.number);
    }
    if (atom == DW_OP_bregx) return register_plus(operation.number, operation.number2);
    if (atom == DW_OP_call_frame_cfa) return frame_address_;
    if (atom == DW_OP_deref) return load(pop());
    const std::optional<Word> right = atom == DW_OP_plus_uconst ? operation.number : pop();
    const std::optional<Word> left = pop();
    return left && right ? combine(atom, *left, *right) : std::nullopt;
  }

  static std::optional<Word> combine(unsigned atom, Word left, Word right) {
    switch (atom) {
      case DW_OP_plus:
      case DW_OP_plus_uconst:
        return left + right;
      case DW_OP_minus:
        return left - right;
      case DW_OP_mul:
        return left * right;
      case DW_OP_and:
        return left & right;
      case DW_OP_shl:
        return right < 64 ? left << right : 0;
      case DW_OP_ge:
        return static_cast<std::int64_t>(left) >= static_cast<std::int64_t>(right);
      default:
        return std::nullopt;
    }
  }

  std::optional<Word> register_plus(Word number, Word offset) const {
    if (number >= frame_.registers.size()) return std::nullopt;
    return frame_.registers[number] + offset;
  }

  std::optional<Word> load(std::optional<Word> address) const {
    return address ? read_value<Word>(memory_, GuestAddress{*address}) : std::nullopt;
  }

  std::optional<Word> pop() {
    if (stack_.empty()) return std::nullopt;
    const Word top = stack_.back();
    stack_.pop_back();
    return top;
  }

  const Frame& frame_;
  const MemoryReader& memory_;
  std::optional<Word> frame_address_;
  std::vector<Word> stack_;
};

}  // namespace

std::optional<Frame> caller_by_rules(const Frame& frame, Dwarf_Frame& rules,
                                     const MemoryReader& memory) {
  Evaluator evaluator{frame, memory};
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_cfa(&rules, &operations, &count) != 0) return std::nullopt;
  const std::optional<Word> frame_address = evaluator.value_of({operations, count});
  if (!frame_address) return std::nullopt;
  evaluator.set_frame_address(*frame_address);

  const auto restored = [&](int number) -> std::optional<Word> {
    std::array<Dwarf_Op, 3> storage{};
    if (dwarf_frame_register(&rules, number, storage.data(), &operations, &count) != 0) return {};
    return count == 0 ? std::nullopt : evaluator.value_at({operations, count});
  };
  Frame caller = frame;
  const std::optional<Word> return_address =
      restored(dwarf_frame_info(&rules, nullptr, nullptr, &caller.interrupted));
  if (!return_address) return std::nullopt;

  caller.registers[kStackPointer] = *frame_address;
  for (int number = 0; number < std::ssize(caller.registers); ++number) {
    caller.registers[number] = restored(number).value_or(caller.registers[number]);
  }
  caller.registers[kInstructionPointer] = *return_address;
  return caller;
}

}  // namespace drec
