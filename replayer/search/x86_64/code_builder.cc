#include "replayer/search/x86_64/code_builder.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "tracer/control/x86_64/instructions.h"

namespace drec {

ZydisEncoderOperand CodeBuilder::reg(ZydisRegister name) {
  ZydisEncoderOperand operand{};
  operand.type = ZYDIS_OPERAND_TYPE_REGISTER;
  operand.reg.value = name;
  return operand;
}

ZydisEncoderOperand CodeBuilder::number(std::uint64_t value) {
  ZydisEncoderOperand operand{};
  operand.type = ZYDIS_OPERAND_TYPE_IMMEDIATE;
  operand.imm.u = value;
  return operand;
}

ZydisEncoderOperand CodeBuilder::at(GuestAddress address, std::uint16_t size) {
  ZydisEncoderOperand operand{};
  operand.type = ZYDIS_OPERAND_TYPE_MEMORY;
  operand.mem.displacement = static_cast<std::int64_t>(address.value());
  operand.mem.size = size;
  return operand;
}

void CodeBuilder::add(ZydisMnemonic mnemonic, std::initializer_list<ZydisEncoderOperand> operands) {
  ZydisEncoderRequest request{};
  request.machine_mode = ZYDIS_MACHINE_MODE_LONG_64;
  request.mnemonic = mnemonic;
  request.operand_count = static_cast<std::uint8_t>(operands.size());
  std::ranges::copy(operands, request.operands);
  std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes{};
  ZyanUSize size = bytes.size();
  failed_ |= ZYAN_FAILED(ZydisEncoderEncodeInstruction(&request, bytes.data(), &size));
  copy({bytes.data(), size});
}

CodeBuilder::Label CodeBuilder::new_label() {
  labels_.emplace_back();
  return Label{labels_.size() - 1};
}

void CodeBuilder::jump(Label label) {
  code_.push_back(0xe9);
  refer_to(label);
}

void CodeBuilder::branch(Condition condition, Label label) {
  code_.push_back(0x0f);
  code_.push_back(0x80 | static_cast<std::uint8_t>(condition));
  refer_to(label);
}

void CodeBuilder::jump(GuestAddress target) {
  if (within_reach(here(), target)) return copy(drec::jump(here(), target));
  constexpr std::array<std::uint8_t, 6> kThroughNextWord{0xff, 0x25};  // jmp *0(%rip)
  copy(kThroughNextWord);
  copy(bytes_of(target));
}

void CodeBuilder::refer_to(Label label) {
  copy(bytes_of(std::uint32_t{0}));
  references_.emplace_back(code_.size(), label);
}

std::optional<Bytes> CodeBuilder::finish() {
  if (failed_) return std::nullopt;
  for (const auto& [end, label] : references_) {
    const auto distance =
        static_cast<std::uint32_t>(labels_[static_cast<std::size_t>(label)] - (origin_ + end));
    std::memcpy(&code_[end - sizeof distance], &distance, sizeof distance);
  }
  return std::move(code_);
}

}  // namespace drec
