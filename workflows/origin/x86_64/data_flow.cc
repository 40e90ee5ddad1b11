#include "workflows/origin/x86_64/data_flow.h"

#include <algorithm>

#include "base/x86_64/register_numbers.h"

namespace drec::origin {
namespace {

using Kind = Derivation::Kind;

constexpr std::uint64_t kWord = 8;

bool is_any(const GuestInstruction& instruction, std::initializer_list<ZydisMnemonic> mnemonics) {
  return std::ranges::find(mnemonics, instruction.decoded.mnemonic) != mnemonics.end();
}

std::optional<Holder> holder_named(ZydisRegister name) {
  if (const std::optional<std::uint8_t> number = register_number(name)) {
    return Holder{Holder::Kind::kRegister, *number};
  }
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  if (ZydisRegisterGetClass(whole) != ZYDIS_REGCLASS_ZMM) return std::nullopt;
  return Holder{Holder::Kind::kVector, static_cast<std::uint8_t>(ZydisRegisterGetId(whole))};
}

std::vector<Access> accesses_of(const GuestInstruction& instruction, const Registers& before) {
  return instruction.accesses(before, instruction.is_repeated ? before.rcx : 1);
}

// A word of each, from `offset` on. The registers that address memory are no inputs.
std::vector<Holder> inputs_of(const GuestInstruction& instruction, const Registers& before,
                              std::uint64_t offset = 0) {
  const bool is_string = instruction.decoded.meta.category == ZYDIS_CATEGORY_STRINGOP;
  const bool is_move = instruction.decoded.meta.category == ZYDIS_CATEGORY_DATAXFER ||
                       instruction.decoded.meta.category == ZYDIS_CATEGORY_CMOV;
  std::vector<Holder> inputs;
  // A move reads its destination only to keep a part of it.
  for (const ZydisDecodedOperand& operand : instruction.operands().subspan(is_move ? 1 : 0)) {
    if (is_string || operand.type != ZYDIS_OPERAND_TYPE_REGISTER ||
        (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) == 0 ||
        (operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
         operand.reg.value == ZYDIS_REGISTER_RSP)) {
      continue;
    }
    std::optional<Holder> holder = holder_named(operand.reg.value);
    if (!holder) continue;
    if (holder->kind == Holder::Kind::kVector) holder->bytes = {GuestAddress{offset}, kWord};
    inputs.push_back(*holder);
  }
  for (const Access& access : accesses_of(instruction, before)) {
    const Range word = access.bytes.intersection({access.bytes.start + offset, kWord});
    if (access.reads && !word.empty()) inputs.push_back({Holder::Kind::kMemory, 0, word});
  }
  return inputs;
}

// Of the value within what the instruction writes.
std::uint64_t offset_of(const Holder& written, const GuestInstruction& instruction,
                        const Registers& before) {
  if (!written.is_memory()) return written.bytes.start.value();
  for (const Access& access : accesses_of(instruction, before)) {
    if (access.writes && access.bytes.contains(written.bytes.start)) {
      return written.bytes.start - access.bytes.start;
    }
  }
  return 0;
}

bool copies(const GuestInstruction& instruction) {
  if (is_any(instruction, {ZYDIS_MNEMONIC_XCHG, ZYDIS_MNEMONIC_MOVHPS, ZYDIS_MNEMONIC_MOVHPD,
                           ZYDIS_MNEMONIC_MOVLHPS, ZYDIS_MNEMONIC_MOVHLPS})) {
    return false;
  }
  const ZydisInstructionCategory category = instruction.decoded.meta.category;
  return category == ZYDIS_CATEGORY_DATAXFER || category == ZYDIS_CATEGORY_CMOV ||
         category == ZYDIS_CATEGORY_PUSH || category == ZYDIS_CATEGORY_POP ||
         category == ZYDIS_CATEGORY_STRINGOP;
}

Derivation sum_of(const ZydisDecodedOperand& address) {
  Derivation sum{Kind::kSum, {}, static_cast<std::uint64_t>(address.mem.disp.value)};
  if (const std::optional<Holder> base = holder_named(address.mem.base))
    sum.terms.push_back({*base});
  if (const std::optional<Holder> index = holder_named(address.mem.index)) {
    if (address.mem.index == address.mem.base) return {Kind::kTransform, {{*index}}};
    sum.terms.push_back({*index, address.mem.scale == 1});
  }
  return sum.terms.empty() ? Derivation{Kind::kConstant} : sum;
}

Derivation derive_addition(const GuestInstruction& instruction, const std::vector<Holder>& inputs) {
  const ZydisDecodedOperand& first = instruction.all_operands[0];
  const ZydisDecodedOperand& second = instruction.all_operands[1];
  Derivation sum{Kind::kSum};
  for (const Holder& input : inputs) sum.terms.push_back({input});
  if (first.type == ZYDIS_OPERAND_TYPE_MEMORY) std::ranges::reverse(sum.terms);
  if (sum.terms.size() == 2)
    sum.terms[1].may_be_pointer = is_any(instruction, {ZYDIS_MNEMONIC_ADD});
  if (second.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) sum.constant = second.imm.value.u;
  return sum;
}

std::optional<Holder> first_operand(const GuestInstruction& instruction, const Registers& before) {
  const ZydisDecodedOperand& operand = instruction.all_operands[0];
  if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER && !is_return(instruction)) {
    return holder_named(operand.reg.value);
  }
  const std::vector<Holder> inputs = inputs_of(instruction, before);
  const auto memory = std::ranges::find_if(inputs, &Holder::is_memory);
  return memory == inputs.end() ? std::nullopt : std::optional{*memory};
}

}  // namespace

std::optional<std::uint64_t> Holder::value_in(const Registers& registers) const {
  return kind == Kind::kRegister ? std::optional{registers.*kGeneralRegisters[number]}
                                 : std::nullopt;
}

bool Holder::survives_calls() const {
  constexpr std::array kSaved{&Registers::rbx, &Registers::rbp, &Registers::r12,
                              &Registers::r13, &Registers::r14, &Registers::r15};
  return kind == Kind::kRegister && std::ranges::count(kSaved, kGeneralRegisters[number]) != 0;
}

Holder first_argument() { return *holder_named(ZYDIS_REGISTER_RDI); }

bool may_write(const GuestInstruction& instruction, const Holder& holder) {
  if (instruction.flow == Flow::kSystemCall && holder == holder_named(ZYDIS_REGISTER_RAX)) {
    return true;
  }
  return std::ranges::any_of(instruction.operands(), [&](const ZydisDecodedOperand& operand) {
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER ||
        (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0) {
      return false;
    }
    const std::optional<Holder> written = holder_named(operand.reg.value);
    return written && written->kind == holder.kind && written->number == holder.number;
  });
}

bool is_conditional_move(const GuestInstruction& instruction) {
  return instruction.decoded.meta.category == ZYDIS_CATEGORY_CMOV;
}

Derivation derive(const GuestInstruction& instruction, const Registers& before,
                  const Holder& written) {
  if (instruction.flow != Flow::kPlain || instruction.is_irregular) return {};
  if (is_any(instruction, {ZYDIS_MNEMONIC_LEA})) return sum_of(instruction.all_operands[1]);
  const bool has_immediate =
      std::ranges::count(instruction.operands(), ZYDIS_OPERAND_TYPE_IMMEDIATE,
                         &ZydisDecodedOperand::type) != 0;
  if (copies(instruction)) {
    const std::vector<Holder> from =
        inputs_of(instruction, before, offset_of(written, instruction, before));
    if (from.size() == 1) return {Kind::kCopy, {{from.front()}}};
    return {has_immediate ? Kind::kConstant : Kind::kOpaque};
  }

  const std::vector<Holder> inputs = inputs_of(instruction, before);
  if (inputs.size() == 2 && inputs[0] == inputs[1]) {
    if (is_any(instruction, {ZYDIS_MNEMONIC_ADD})) return {Kind::kTransform, {{inputs[0]}}};
    const bool clears =
        is_any(instruction, {ZYDIS_MNEMONIC_XOR, ZYDIS_MNEMONIC_SUB, ZYDIS_MNEMONIC_PXOR,
                             ZYDIS_MNEMONIC_VPXOR, ZYDIS_MNEMONIC_XORPS, ZYDIS_MNEMONIC_VXORPS});
    return {clears ? Kind::kConstant : Kind::kOpaque};
  }
  if (is_any(instruction,
             {ZYDIS_MNEMONIC_ADD, ZYDIS_MNEMONIC_SUB, ZYDIS_MNEMONIC_INC, ZYDIS_MNEMONIC_DEC})) {
    return derive_addition(instruction, inputs);
  }
  const bool is_unary = inputs.size() == 1 && written.kind != Holder::Kind::kVector &&
                        inputs.front().kind != Holder::Kind::kVector;
  return is_unary ? Derivation{Kind::kTransform, {{inputs.front()}}} : Derivation{};
}

Derivation derive_address(const GuestInstruction& instruction, std::size_t access) {
  return sum_of(instruction.memory_operands().at(access));
}

std::optional<Holder> find_divisor(const GuestInstruction& instruction, const Registers& before) {
  if (!is_any(instruction, {ZYDIS_MNEMONIC_DIV, ZYDIS_MNEMONIC_IDIV})) return std::nullopt;
  return first_operand(instruction, before);
}

std::optional<Holder> find_target(const GuestInstruction& instruction, const Registers& before) {
  return instruction.flow == Flow::kComputed ? first_operand(instruction, before) : std::nullopt;
}

bool is_return(const GuestInstruction& instruction) {
  return is_any(instruction, {ZYDIS_MNEMONIC_RET});
}

bool keeps_to_frame(const GuestInstruction& instruction, const Registers& before,
                    GuestAddress end_of_frame) {
  const Range frame = Range::between(before.sp(), end_of_frame);
  return std::ranges::all_of(instruction.memory_operands(), [&](const ZydisDecodedOperand& access) {
    // A frame of varying size and high alignment is addressed by rbx.
    const ZydisRegister base = access.mem.base;
    return access.mem.index == ZYDIS_REGISTER_NONE &&
           (base == ZYDIS_REGISTER_RSP ||
            (base == ZYDIS_REGISTER_RBP && frame.contains(GuestAddress{before.rbp})) ||
            (base == ZYDIS_REGISTER_RBX && frame.contains(GuestAddress{before.rbx})));
  });
}

std::vector<GuestAddress> possible_calls_before(GuestAddress return_address) {
  return {return_address - 5, return_address - 6};  // Direct, and through the GOT.
}

}  // namespace drec::origin
