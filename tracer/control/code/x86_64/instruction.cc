#include "tracer/control/code/x86_64/instruction.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>

namespace drec {
namespace {

using Kind = InstructionFlow::Kind;

constexpr std::int64_t kRedZoneSize = 128;
constexpr std::int64_t kMaxStackDisplacement = 4096;

enum class Detail { kMinimal, kFull };

ZydisDecoder make_decoder(Detail detail) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, detail == Detail::kMinimal);
  return decoder;
}

bool has_rip_operand(const ZydisDecodedInstruction& decoded) {
  return (decoded.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 && decoded.raw.modrm.mod == 0 &&
         decoded.raw.modrm.rm == 5;
}

Kind kind_of(const ZydisDecodedInstruction& decoded) {
  const bool is_direct = decoded.raw.imm[0].is_relative != 0;
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:  // The other encodings are reserved for future instructions.
      return decoded.opcode == 0x90 || decoded.opcode == 0x1f ? Kind::kNop : Kind::kOrdinary;
    case ZYDIS_MNEMONIC_INT3:
      return Kind::kBreakpoint;
    case ZYDIS_MNEMONIC_CALL:
      return Kind::kCall;
    case ZYDIS_MNEMONIC_JMP:
      if (is_direct) return Kind::kJump;
      return has_rip_operand(decoded) ? Kind::kExit : Kind::kComputedJump;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
      return Kind::kExit;
    default:
      return is_direct ? Kind::kConditionalJump : Kind::kOrdinary;
  }
}

bool is_one_byte_opcode(const ZydisDecodedInstruction& decoded) {
  return decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
         decoded.opcode_map == ZYDIS_OPCODE_MAP_DEFAULT;
}

// Most bytes decode as something. These are what gives data away.
bool is_plausible(const ZydisDecodedInstruction& decoded) {
  if (decoded.mnemonic == ZYDIS_MNEMONIC_HLT) return true;
  if ((decoded.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) != 0 ||
      decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
      decoded.meta.category == ZYDIS_CATEGORY_IO ||
      decoded.meta.category == ZYDIS_CATEGORY_IOSTRINGOP) {
    return false;
  }
  for (int index = 0; index + 1 < decoded.raw.prefix_count; ++index) {
    if ((decoded.raw.prefixes[index].value & 0xf0) == 0x40) return false;  // A REX without effect.
  }
  if (!is_one_byte_opcode(decoded)) return true;
  switch (decoded.opcode) {
    case 0x00:  // add %al,(%rax) is two zero bytes.
      return decoded.raw.modrm.mod != 0 || decoded.raw.modrm.reg != 0 || decoded.raw.modrm.rm != 0;
    case 0xcd:  // int
      return decoded.raw.imm[0].value.u == 0x80;
    case 0x8c:  // Moves of segment registers.
    case 0x8e:
    case 0xa0:  // Moves with a 64-bit address.
    case 0xa1:
    case 0xa2:
    case 0xa3:
    case 0xc8:  // enter
    case 0xcf:  // iret
    case 0xd7:  // xlat
    case 0xf1:  // int1
    case 0xfa:  // cli
    case 0xfb:  // sti
      return false;
    default:
      return true;
  }
}

bool loads_eax(const ZydisDecodedInstruction& decoded) {
  if (!is_one_byte_opcode(decoded)) return false;
  const bool reg_is_eax = decoded.raw.modrm.reg == 0 && decoded.raw.rex.R == 0;
  const bool rm_is_eax =
      decoded.raw.modrm.mod == 3 && decoded.raw.modrm.rm == 0 && decoded.raw.rex.B == 0;
  switch (decoded.opcode) {
    case 0x31:  // xor
    case 0x33:
      return reg_is_eax && rm_is_eax;
    case 0x89:  // mov
    case 0xc7:
      return rm_is_eax;
    case 0x8b:  // mov
    case 0x8d:  // lea
      return reg_is_eax;
    case 0xb8:  // mov
      return decoded.raw.rex.B == 0;
    default:
      return false;
  }
}

bool is_displaceable_operand(const ZydisDecodedOperand& operand) {
  switch (operand.type) {
    case ZYDIS_OPERAND_TYPE_IMMEDIATE:
      return true;
    case ZYDIS_OPERAND_TYPE_REGISTER: {
      const ZydisRegister whole =
          ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value);
      return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 && whole != ZYDIS_REGISTER_RSP;
    }
    case ZYDIS_OPERAND_TYPE_MEMORY:
      if (operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN) return true;
      return operand.mem.segment == ZYDIS_REGISTER_SS && operand.mem.base == ZYDIS_REGISTER_RSP &&
             operand.mem.index == ZYDIS_REGISTER_NONE && operand.mem.disp.value >= -kRedZoneSize &&
             operand.mem.disp.value < kMaxStackDisplacement;
    default:
      return false;
  }
}

bool decode(Detail detail, ByteView code, ZydisDecodedInstruction& decoded) {
  static const ZydisDecoder minimal = make_decoder(Detail::kMinimal);
  static const ZydisDecoder full = make_decoder(Detail::kFull);
  return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(detail == Detail::kMinimal ? &minimal : &full,
                                                    nullptr, code.data(), code.size(), &decoded));
}

void describe_flow(const ZydisDecodedInstruction& decoded, std::uint64_t offset,
                   InstructionFlow& flow) {
  flow.offset = offset;
  flow.size = decoded.length;
  flow.prefix_size = decoded.raw.prefix_count;
  flow.kind = kind_of(decoded);
  if (decoded.raw.imm[0].is_relative != 0) {
    flow.branch_target = flow.end() + decoded.raw.imm[0].value.s;
  }
}

}  // namespace

std::optional<InstructionFlow> decode_flow(ByteView code, std::uint64_t offset) {
  std::optional<InstructionFlow> flow;
  ZydisDecodedInstruction decoded;
  if (decode(Detail::kMinimal, code, decoded)) describe_flow(decoded, offset, flow.emplace());
  return flow;
}

std::optional<CodeInstruction> decode_plausible(ByteView code, std::uint64_t offset) {
  ZydisDecodedInstruction decoded;
  if (!decode(Detail::kFull, code, decoded) || !is_plausible(decoded)) return std::nullopt;
  CodeInstruction instruction;
  describe_flow(decoded, offset, instruction);
  instruction.loads_eax = loads_eax(decoded);
  if (has_rip_operand(decoded)) {
    instruction.operand_target = instruction.end() + decoded.raw.disp.value;
  }
  return instruction;
}

bool is_displaceable(ByteView instruction) {
  static constexpr std::array kMnemonics = {
      ZYDIS_MNEMONIC_MOV, ZYDIS_MNEMONIC_MOVSX, ZYDIS_MNEMONIC_MOVSXD, ZYDIS_MNEMONIC_MOVZX,
      ZYDIS_MNEMONIC_LEA, ZYDIS_MNEMONIC_XOR,   ZYDIS_MNEMONIC_AND,    ZYDIS_MNEMONIC_OR,
      ZYDIS_MNEMONIC_ADD, ZYDIS_MNEMONIC_SUB};
  const ZydisDecoder decoder = make_decoder(Detail::kFull);
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
  if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, instruction.data(), instruction.size(), &decoded,
                                         operands.data()))) {
    return false;
  }
  return std::ranges::count(kMnemonics, decoded.mnemonic) != 0 && !has_rip_operand(decoded) &&
         (decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) == 0 &&
         std::all_of(operands.begin(), operands.begin() + decoded.operand_count_visible,
                     is_displaceable_operand);
}

}  // namespace drec
