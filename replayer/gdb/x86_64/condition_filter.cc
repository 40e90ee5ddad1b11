#include "replayer/gdb/x86_64/condition_filter.h"

#include <algorithm>

#include "base/x86_64/register_numbers.h"
#include "replayer/gdb/x86_64/register_table.h"
#include "replayer/search/x86_64/code_builder.h"
#include "replayer/timeline/x86_64/run_state.h"

namespace drec::gdb {
namespace {

using enum Condition::Operation;
using Step = Condition::Step;
using Operand = ZydisEncoderOperand;

constexpr std::size_t kMaxFilterBytes = 16 << 10;
constexpr std::uint64_t kWordBits = 64;

// The machine's stack comes first in the scratch words.
constexpr std::size_t kFlagsSlot = Condition::kMaxDepth, kRdxSlot = kFlagsSlot + 1;
static_assert(kRdxSlot < std::tuple_size_v<decltype(RunState::filter_scratch)>);

class FilterCompiler : CodeBuilder {
 public:
  FilterCompiler() : CodeBuilder{GuestAddress{}} {}

  Bytes compile(std::span<const gdb::Condition> conditions) {
    add(ZYDIS_MNEMONIC_LAHF);
    add(ZYDIS_MNEMONIC_SETO, {al_});
    move(slot(kFlagsSlot), rax_);
    for (const gdb::Condition& condition : conditions) compile(condition);
    const Label end = new_label();
    move(rcx_, number(0));
    jump(end);
    place(may_hold_);
    move(rcx_, number(1));
    place(end);
    restore_flags();
    std::optional<Bytes> code = finish();
    return code && is_possible_ && code->size() <= kMaxFilterBytes ? *std::move(code) : Bytes{};
  }

 private:
  static Operand slot(std::size_t index) {
    return at(kRunState + offsetof(RunState, filter_scratch) + 8 * index);
  }

  void move(const Operand& to, const Operand& from) { add(ZYDIS_MNEMONIC_MOV, {to, from}); }

  void copy_word(const Operand& to, const Operand& from) {
    move(rax_, from);
    move(to, rax_);
  }

  void restore_flags() {
    move(rax_, slot(kFlagsSlot));
    add(ZYDIS_MNEMONIC_ADD, {al_, number(0x7f)});  // It overflows if al is 1.
    add(ZYDIS_MNEMONIC_SAHF);
  }

  void jump_unless_zero(std::size_t index, Label target) {
    add(ZYDIS_MNEMONIC_CMP, {slot(index), number(0)});
    branch(Condition::kNotEqual, target);
  }

  void compile(const gdb::Condition& condition) {
    std::vector<Label> labels(condition.steps.size() + 1);
    std::ranges::generate(labels, [this] { return new_label(); });
    for (std::size_t index = 0; index < condition.steps.size(); ++index) {
      const Step& step = condition.steps[index];
      place(labels[index]);
      if (step.operation < kJumpIf) compute(step);
      if (step.operation == kJumpIf) jump_unless_zero(step.depth - 1, labels[step.operand]);
      if (step.operation == kJump) jump(labels[step.operand]);
      if (step.operation == kEnd) {
        jump_unless_zero(step.depth - 1, may_hold_);
        jump(labels.back());
      }
    }
    place(labels.back());
  }

  void compute(const Step& step) {
    const std::size_t top = step.depth - 1;
    if (step.operation <= kIsLess) {
      move(rax_, slot(top - 1));
      move(rcx_, slot(top));
      combine(step.operation);
      move(slot(top - 1), rax_);
    } else if (step.operation <= kLoad) {
      move(rax_, slot(top));
      transform(step);
      move(slot(top), rax_);
    } else if (step.operation == kConstant) {
      copy_word(slot(step.depth), number(step.operand));
    } else if (step.operation == kRegister) {
      copy_word(slot(step.depth), guest_register(step.operand));
    } else if (step.operation == kPick) {
      copy_word(slot(step.depth), slot(top - step.operand));
    } else if (step.operation == kBury) {
      move(rcx_, slot(top));
      for (std::size_t i = top; i > top - step.operand; --i) copy_word(slot(i), slot(i - 1));
      move(slot(top - step.operand), rcx_);
    }
  }

  Operand guest_register(std::uint64_t gdb_number) {
    const auto member =
        gdb_number < register_table().size() ? register_table()[gdb_number].general : nullptr;
    const auto* found = std::ranges::find(kGeneralRegisters, member);
    is_possible_ &= found != kGeneralRegisters.end();
    const auto own_number = static_cast<std::uint8_t>(found - kGeneralRegisters.begin());
    if (member == &Registers::rax || member == &Registers::rcx) {
      return at(kRunState + offsetof(RunState, saved) + 8 * std::uint64_t{own_number});
    }
    return reg(ZydisRegisterEncode(ZYDIS_REGCLASS_GPR64, own_number));
  }

  // From rax and rcx into rax.
  void combine(gdb::Condition::Operation operation) {
    // clang-format off
    switch (operation) {
      case kAdd:              return add(ZYDIS_MNEMONIC_ADD, {rax_, rcx_});
      case kSubtract:         return add(ZYDIS_MNEMONIC_SUB, {rax_, rcx_});
      case kMultiply:         return add(ZYDIS_MNEMONIC_IMUL, {rax_, rcx_});
      case kAnd:              return add(ZYDIS_MNEMONIC_AND, {rax_, rcx_});
      case kOr:               return add(ZYDIS_MNEMONIC_OR, {rax_, rcx_});
      case kXor:              return add(ZYDIS_MNEMONIC_XOR, {rax_, rcx_});
      case kShiftLeft:        return shift(ZYDIS_MNEMONIC_SHL);
      case kShiftRightSigned: return shift(ZYDIS_MNEMONIC_SAR);
      case kShiftRight:       return shift(ZYDIS_MNEMONIC_SHR);
      case kIsEqual:          return compare(ZYDIS_MNEMONIC_SETZ, rcx_);
      case kIsLessSigned:     return compare(ZYDIS_MNEMONIC_SETL, rcx_);
      case kIsLess:           return compare(ZYDIS_MNEMONIC_SETB, rcx_);
      default:                break;
    }
    // clang-format on
    divide(operation == kDivideSigned || operation == kRemainderSigned,
           operation == kRemainder || operation == kRemainderSigned);
  }

  void compare(ZydisMnemonic set, const Operand& right) {
    add(ZYDIS_MNEMONIC_CMP, {rax_, right});
    add(set, {al_});
    add(ZYDIS_MNEMONIC_MOVZX, {rax_, al_});
  }

  void shift(ZydisMnemonic mnemonic) {
    add(ZYDIS_MNEMONIC_TEST, {rcx_, number(-kWordBits)});
    branch(Condition::kNotEqual, may_hold_);
    add(mnemonic, {rax_, reg(ZYDIS_REGISTER_CL)});
  }

  void divide(bool is_signed, bool wants_remainder) {
    // Only these can make it fault, which it must not while rdx is borrowed.
    for (const std::uint64_t divisor : {std::uint64_t{0}, UINT64_MAX}) {
      add(ZYDIS_MNEMONIC_CMP, {rcx_, number(divisor)});
      branch(Condition::kEqual, may_hold_);
    }
    move(slot(kRdxSlot), rdx_);
    is_signed ? add(ZYDIS_MNEMONIC_CQO) : move(rdx_, number(0));
    add(is_signed ? ZYDIS_MNEMONIC_IDIV : ZYDIS_MNEMONIC_DIV, {rcx_});
    if (wants_remainder) move(rax_, rdx_);
    move(rdx_, slot(kRdxSlot));
  }

  // In rax.
  void transform(const Step& step) {
    if (step.operation == kIsZero) return compare(ZYDIS_MNEMONIC_SETZ, number(0));
    if (step.operation == kComplement) return add(ZYDIS_MNEMONIC_NOT, {rax_});
    if (step.operation == kLoad) return load(static_cast<std::uint16_t>(step.operand));
    const Operand unused = number(kWordBits - step.operand);
    add(ZYDIS_MNEMONIC_SHL, {rax_, unused});
    add(step.operation == kExtendSign ? ZYDIS_MNEMONIC_SAR : ZYDIS_MNEMONIC_SHR, {rax_, unused});
  }

  void load(std::uint16_t size) {
    move(rcx_, rax_);
    restore_flags();
    Operand source = at({}, size);
    source.mem.base = ZYDIS_REGISTER_RCX;
    add(size < 4 ? ZYDIS_MNEMONIC_MOVZX : ZYDIS_MNEMONIC_MOV,
        {size == 8 ? rax_ : reg(ZYDIS_REGISTER_EAX), source});
  }

  const Operand rax_ = reg(ZYDIS_REGISTER_RAX), rcx_ = reg(ZYDIS_REGISTER_RCX);
  const Operand rdx_ = reg(ZYDIS_REGISTER_RDX), al_ = reg(ZYDIS_REGISTER_AL);
  const Label may_hold_ = new_label();
  bool is_possible_ = true;
};

}  // namespace

Bytes compile_filter(std::span<const Condition> conditions) {
  return FilterCompiler{}.compile(conditions);
}

}  // namespace drec::gdb
