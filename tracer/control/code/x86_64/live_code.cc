#include "tracer/control/code/x86_64/live_code.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/x86_64/register_numbers.h"
#include "tracer/control/code/x86_64/decoder.h"

namespace drec {
namespace {

using LiveKind = LiveInstruction::Kind;

bool is_among(ZydisMnemonic mnemonic, std::initializer_list<ZydisMnemonic> mnemonics) {
  return std::ranges::count(mnemonics, mnemonic) != 0;
}

bool has_attribute(const ZydisDecodedInstruction& decoded, ZydisInstructionAttributes any_of) {
  return (decoded.attributes & any_of) != 0;
}

LiveKind live_kind_of(const ZydisDecodedInstruction& decoded) {
  const ZydisMnemonic mnemonic = decoded.mnemonic;
  if (is_among(mnemonic,
               {ZYDIS_MNEMONIC_SYSCALL, ZYDIS_MNEMONIC_SYSENTER, ZYDIS_MNEMONIC_INT,
                ZYDIS_MNEMONIC_INT1, ZYDIS_MNEMONIC_INT3, ZYDIS_MNEMONIC_UD2, ZYDIS_MNEMONIC_HLT,
                ZYDIS_MNEMONIC_CPUID, ZYDIS_MNEMONIC_RDTSC, ZYDIS_MNEMONIC_RDTSCP})) {
    return LiveKind::kEvent;
  }
  const bool repeats =
      has_attribute(decoded, ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
  const bool is_relative = has_attribute(decoded, ZYDIS_ATTRIB_IS_RELATIVE);
  if (mnemonic == ZYDIS_MNEMONIC_CALL || mnemonic == ZYDIS_MNEMONIC_XBEGIN ||
      decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
      ((repeats || is_relative) && decoded.address_width != 64)) {
    return LiveKind::kFixed;
  }
  // An interrupt can leave one of these half done, a state that no probe would see.
  if (decoded.meta.category == ZYDIS_CATEGORY_AVX2GATHER ||
      decoded.meta.category == ZYDIS_CATEGORY_GATHER ||
      decoded.meta.category == ZYDIS_CATEGORY_SCATTER) {
    return LiveKind::kFixed;
  }
  if (repeats) return LiveKind::kRepeated;
  if (decoded.raw.imm[0].is_relative == 0) {
    const bool jumps =
        mnemonic == ZYDIS_MNEMONIC_JMP || decoded.meta.category == ZYDIS_CATEGORY_RET;
    return jumps ? LiveKind::kComputedJump : LiveKind::kPlain;
  }
  if (mnemonic == ZYDIS_MNEMONIC_JMP) return LiveKind::kJump;
  return (decoded.opcode & 0xf0) == 0xe0 ? LiveKind::kCountedBranch : LiveKind::kBranch;
}

// Others, such as shifts and multiplications, keep some flags on some CPUs or for some operands.
std::uint16_t flags_overwritten_by(ZydisMnemonic mnemonic) {
  constexpr std::uint16_t kCarry = 1;
  if (is_among(mnemonic, {ZYDIS_MNEMONIC_INC, ZYDIS_MNEMONIC_DEC}))
    return kArithmeticFlags & ~kCarry;
  return is_among(mnemonic,
                  {ZYDIS_MNEMONIC_ADD, ZYDIS_MNEMONIC_SUB, ZYDIS_MNEMONIC_CMP, ZYDIS_MNEMONIC_NEG,
                   ZYDIS_MNEMONIC_AND, ZYDIS_MNEMONIC_OR, ZYDIS_MNEMONIC_XOR, ZYDIS_MNEMONIC_TEST,
                   ZYDIS_MNEMONIC_COMISD, ZYDIS_MNEMONIC_UCOMISD})
             ? kArithmeticFlags
             : 0;
}

bool upsets_steps(const ZydisDecodedInstruction& decoded) {
  // A move to ss also holds the next step back.
  const bool moves_to_segment = decoded.mnemonic == ZYDIS_MNEMONIC_MOV && decoded.opcode == 0x8e;
  // Each stop clears the x87's segment selectors, which AMD's CPUs store along with its state.
  const bool stores_x87_state =
      decoded.meta.category == ZYDIS_CATEGORY_XSAVE ||
      is_among(decoded.mnemonic,
               {ZYDIS_MNEMONIC_FNSTENV, ZYDIS_MNEMONIC_FNSAVE, ZYDIS_MNEMONIC_FXSAVE});
  return moves_to_segment || stores_x87_state ||
         is_among(decoded.mnemonic,
                  {ZYDIS_MNEMONIC_PUSHF, ZYDIS_MNEMONIC_PUSHFQ, ZYDIS_MNEMONIC_POPF,
                   ZYDIS_MNEMONIC_POPFQ, ZYDIS_MNEMONIC_IRETD, ZYDIS_MNEMONIC_IRETQ});
}

LiveInstruction decode_live(ByteView code, GuestAddress address) {
  ZydisDecodedInstruction decoded;
  if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&zydis_decoder(), nullptr, code.data(), code.size(),
                                                &decoded))) {
    return {.address = address, .bytes = {}, .kind = LiveKind::kEvent};
  }
  LiveInstruction instruction{
      .address = address,
      .bytes = {code.begin(), code.begin() + decoded.length},
      .kind = live_kind_of(decoded),
      .read_flags = static_cast<std::uint16_t>(
          decoded.cpu_flags == nullptr ? 0 : decoded.cpu_flags->tested & kArithmeticFlags),
      .overwritten_flags = flags_overwritten_by(decoded.mnemonic),
      .opcode = decoded.opcode,
      .is_x87 = decoded.opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && (decoded.opcode & 0xf8) == 0xd8,
      .upsets_steps = upsets_steps(decoded),
      .pushes_flags = is_among(decoded.mnemonic, {ZYDIS_MNEMONIC_PUSHF, ZYDIS_MNEMONIC_PUSHFQ})};
  if (decoded.raw.imm[0].is_relative != 0) {
    instruction.target = instruction.range().end() + decoded.raw.imm[0].value.s;
  } else if (has_attribute(decoded, ZYDIS_ATTRIB_IS_RELATIVE)) {
    instruction.relative_operand = decoded.raw.disp.offset;
    instruction.target = instruction.range().end() + decoded.raw.disp.value;
  }
  if (has_attribute(decoded, ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE) &&
      (decoded.opcode & 0xf6) == 0xa6) {  // cmps, scas
    instruction.ends_on_zero = has_attribute(decoded, ZYDIS_ATTRIB_HAS_REPNE);
  }
  return instruction;
}

std::uint64_t value_of(ZydisRegister name, const Registers& registers) {
  if (name == ZYDIS_REGISTER_FS) return registers.fs_base;
  if (name == ZYDIS_REGISTER_GS) return registers.gs_base;
  if (ZydisRegisterGetClass(name) != ZYDIS_REGCLASS_GPR64) return 0;
  return registers.*kGeneralRegisters[ZydisRegisterGetId(name)];
}

}  // namespace

LiveInstruction read_instruction(const MemoryReader& memory, GuestAddress address) {
  std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> code{};
  return decode_live({code.data(), memory.read_some(address, code)}, address);
}

std::vector<LiveInstruction> read_reachable_code(const MemoryReader& memory, GuestAddress start,
                                                 Range window, std::size_t most) {
  Bytes code(window.size);
  window.size = memory.read_some(window.start, code);
  code.resize(window.size);

  std::vector<LiveInstruction> found;
  for (std::vector<GuestAddress> open{start}; !open.empty() && found.size() < most;) {
    const GuestAddress address = open.back();
    open.pop_back();
    if (!window.contains(address) ||
        std::ranges::count(found, address, &LiveInstruction::address) != 0) {
      continue;
    }
    LiveInstruction instruction =
        decode_live(ByteView{code}.subspan(address - window.start), address);
    if (!instruction.is_movable()) continue;
    const auto before = static_cast<std::ptrdiff_t>(open.size());
    if (instruction.falls_through()) open.push_back(instruction.range().end());
    if (instruction.is_direct_branch()) {
      // A branch backwards closes a loop, so it is followed first.
      open.insert(instruction.target <= address ? open.end() : open.begin() + before,
                  instruction.target);
    }
    found.push_back(std::move(instruction));
  }
  return found;
}

bool may_be_jumped_to(const MemoryReader& memory, Range target) {
  std::array<std::uint8_t, kPageSize> page{};
  const GuestAddress middle = target.start.page_start();
  for (const GuestAddress start : {middle - kPageSize, middle, middle + kPageSize}) {
    const std::size_t size = memory.read_some(start, page);
    for (std::size_t at = 0; at + 1 < size; ++at) {
      const std::uint8_t opcode = page[at];
      const bool is_short = (opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0 || opcode == 0xeb;
      if (is_short && target.contains(start + at + 2 + static_cast<std::int8_t>(page[at + 1])))
        return true;
      const bool is_long =
          (opcode & 0xfe) == 0xe8 || ((opcode & 0xf0) == 0x80 && at > 0 && page[at - 1] == 0x0f);
      if (!is_long || at + 5 > size) continue;
      std::int32_t distance = 0;
      std::memcpy(&distance, &page[at + 1], sizeof distance);
      if (target.contains(start + at + 5 + distance)) return true;
    }
  }
  return false;
}

bool may_read_flags(std::span<const LiveInstruction> code, GuestAddress start) {
  // Each is an instruction, and the flags that may reach it unchanged.
  using Path = std::pair<GuestAddress, std::uint64_t>;
  std::vector<Path> open{{start, kArithmeticFlags}};
  for (std::size_t next = 0; next < open.size(); ++next) {
    const auto [address, flags] = open[next];
    const auto one = std::ranges::find(code, address, &LiveInstruction::address);
    if (one == code.end() || one->kind == LiveKind::kComputedJump ||
        (one->read_flags & flags) != 0) {
      return true;
    }
    const auto follow = [&, left = flags & ~one->overwritten_flags](GuestAddress to) {
      if (left != 0 && std::ranges::count(open, Path{to, left}) == 0) open.emplace_back(to, left);
    };
    if (one->falls_through()) follow(one->range().end());
    if (one->is_direct_branch()) follow(one->target);
  }
  return false;
}

std::optional<GuestAddress> store_address(const LiveInstruction& instruction,
                                          const Registers& registers) {
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
  if (ZYAN_FAILED(ZydisDecoderDecodeFull(&zydis_decoder(), instruction.bytes.data(),
                                         instruction.bytes.size(), &decoded, operands.data()))) {
    return std::nullopt;
  }
  for (const ZydisDecodedOperand& operand :
       std::span{operands}.first(decoded.operand_count_visible)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY ||
        (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0) {
      continue;
    }
    if (instruction.relative_operand != 0) return instruction.target;
    const auto& place = operand.mem;
    return GuestAddress{value_of(place.segment, registers) + value_of(place.base, registers) +
                        value_of(place.index, registers) * place.scale + place.disp.value};
  }
  return std::nullopt;
}

}  // namespace drec
