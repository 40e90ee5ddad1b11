#include "replayer/timeline/x86_64/guest_instruction.h"

#include <algorithm>

#include "base/x86_64/register_numbers.h"
#include "replayer/timeline/x86_64/run_state.h"
#include "tracer/control/code/x86_64/decoder.h"

namespace drec {
namespace {

constexpr std::uint64_t kDirectionFlag = 1 << 10;
constexpr std::uint16_t kWidestOperand = 512;  // In bits.

// The end of each function in preload/runtime/x86_64/vdso.S. Its first jump stands for the call.
constexpr std::array<std::uint8_t, GuestInstruction::kBytesToDecode> kVdsoCallSite{
    0xeb, 0x01, 0xc3, 0x48, 0x8d, 0x0d, 0xf8, 0xff, 0xff, 0xff,
    0x41, 0xbb, 0x80, 0x00, 0xe0, 0x7f, 0x41, 0xff, 0xe3};
static_assert(DREC_ENTRY == 0x7fe00080);

bool is_among(const GuestInstruction& one, std::initializer_list<ZydisMnemonic> mnemonics) {
  return std::ranges::count(mnemonics, one.decoded.mnemonic) != 0;
}

bool is_call_site(const GuestInstruction& one, ByteView code) {
  return one.decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
         one.address == GuestAddress{DREC_VSYSCALL_SITE} ||
         std::ranges::equal(code.first(std::min(code.size(), kVdsoCallSite.size())), kVdsoCallSite);
}

Flow flow_of(const GuestInstruction& one, ByteView code) {
  const ZydisDecodedInstruction& decoded = one.decoded;
  if (is_call_site(one, code)) return is_in_runtime(one.address) ? Flow::kEvent : Flow::kSystemCall;
  if (is_among(one, {ZYDIS_MNEMONIC_SYSENTER, ZYDIS_MNEMONIC_INT, ZYDIS_MNEMONIC_INT1,
                     ZYDIS_MNEMONIC_INT3, ZYDIS_MNEMONIC_UD2, ZYDIS_MNEMONIC_HLT,
                     ZYDIS_MNEMONIC_RDTSC, ZYDIS_MNEMONIC_RDTSCP})) {
    return Flow::kEvent;
  }
  const bool is_relative = (decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0;
  const bool has_target = decoded.raw.imm[0].is_relative != 0;
  if (one.stores_x87_pointer || decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
      is_among(one, {ZYDIS_MNEMONIC_XBEGIN, ZYDIS_MNEMONIC_IRET, ZYDIS_MNEMONIC_IRETD,
                     ZYDIS_MNEMONIC_IRETQ}) ||
      (is_relative && !has_target && decoded.address_width != 64)) {
    return Flow::kAside;
  }
  if (is_among(one, {ZYDIS_MNEMONIC_JMP, ZYDIS_MNEMONIC_CALL, ZYDIS_MNEMONIC_RET})) {
    return has_target ? Flow::kJump : Flow::kComputed;
  }
  return has_target ? Flow::kBranch : Flow::kPlain;
}

bool is_irregular(const GuestInstruction& one) {
  const bool reaches_beyond_operand = is_among(one, {ZYDIS_MNEMONIC_BT, ZYDIS_MNEMONIC_BTC,
                                                     ZYDIS_MNEMONIC_BTR, ZYDIS_MNEMONIC_BTS}) &&
                                      one.all_operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
  const bool pops = one.decoded.mnemonic == ZYDIS_MNEMONIC_POP;
  const auto is_odd = [&](const ZydisDecodedOperand& operand) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) return false;
    return operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB || operand.size > kWidestOperand ||
           (operand.visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT &&
            (reaches_beyond_operand || pops));
  };
  return one.clears_save_area || is_among(one, {ZYDIS_MNEMONIC_ENTER, ZYDIS_MNEMONIC_XLAT}) ||
         std::ranges::any_of(one.operands(), is_odd);
}

std::uint64_t value_of(ZydisRegister name, const Registers& registers) {
  if (name == ZYDIS_REGISTER_FS) return registers.fs_base;
  if (name == ZYDIS_REGISTER_GS) return registers.gs_base;
  const std::optional<std::uint8_t> number = register_number(name);
  return number ? registers.*kGeneralRegisters[*number] : 0;
}

}  // namespace

std::optional<std::uint8_t> register_number(ZydisRegister name) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  if (ZydisRegisterGetClass(whole) != ZYDIS_REGCLASS_GPR64) return std::nullopt;
  return static_cast<std::uint8_t>(ZydisRegisterGetId(whole));
}

GuestInstruction GuestInstruction::decode(ByteView code, GuestAddress address,
                                          bool clears_save_area) {
  GuestInstruction one{.address = address, .bytes = {}, .clears_save_area = clears_save_area};
  if (code.empty() || ZYAN_FAILED(ZydisDecoderDecodeFull(&zydis_decoder(), code.data(), code.size(),
                                                         &one.decoded, one.all_operands.data()))) {
    // The CPU may know it.
    one.decoded = {};
    one.is_irregular = true;
    one.bytes.assign(code.begin(), code.begin() + (code.empty() ? 0 : 1));
    return one;
  }
  const ZydisDecodedInstruction& decoded = one.decoded;
  one.bytes.assign(code.begin(), code.begin() + decoded.length);
  one.stores_x87_pointer =
      is_among(one, {ZYDIS_MNEMONIC_FNSTENV, ZYDIS_MNEMONIC_FNSAVE, ZYDIS_MNEMONIC_FXSAVE,
                     ZYDIS_MNEMONIC_FXSAVE64, ZYDIS_MNEMONIC_XSAVE, ZYDIS_MNEMONIC_XSAVE64,
                     ZYDIS_MNEMONIC_XSAVEC, ZYDIS_MNEMONIC_XSAVEC64, ZYDIS_MNEMONIC_XSAVEOPT,
                     ZYDIS_MNEMONIC_XSAVEOPT64});
  one.flow = flow_of(one, code);
  one.target = one.end() + decoded.raw.imm[0].value.s;
  one.is_call = decoded.mnemonic == ZYDIS_MNEMONIC_CALL;
  if (one.is_call) one.stack_change = -8;
  if (decoded.mnemonic == ZYDIS_MNEMONIC_RET) {
    one.stack_change = 8 + static_cast<std::uint16_t>(decoded.raw.imm[0].value.u);
  }
  one.is_repeated = (decoded.attributes &
                     (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) != 0;
  one.is_irregular = drec::is_irregular(one);
  return one;
}

bool GuestInstruction::ticks() const {
  if (is_in_runtime(address)) return false;
  if (flow == Flow::kJump || flow == Flow::kBranch) return target <= address;
  return flow == Flow::kComputed || flow == Flow::kAside;
}

std::vector<ZydisDecodedOperand> GuestInstruction::memory_operands() const {
  const ZydisInstructionCategory category = decoded.meta.category;
  if (category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP ||
      category == ZYDIS_CATEGORY_PREFETCH) {
    return {};
  }
  std::vector<ZydisDecodedOperand> found;
  for (ZydisDecodedOperand operand : operands()) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.type != ZYDIS_MEMOP_TYPE_MEM) {
      continue;
    }
    if (operand.mem.base == ZYDIS_REGISTER_RIP) {
      operand.mem.base = ZYDIS_REGISTER_NONE;
      operand.mem.disp.value += static_cast<std::int64_t>(end().value());
    } else if (operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
               operand.mem.base == ZYDIS_REGISTER_RSP &&
               (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
      operand.mem.disp.value = -operand.size / 8;
    }
    found.push_back(operand);
  }
  return found;
}

std::vector<Access> GuestInstruction::accesses(const Registers& before,
                                               std::uint64_t rounds) const {
  std::vector<Access> found;
  for (const ZydisDecodedOperand& operand : memory_operands()) {
    const auto& place = operand.mem;
    std::uint64_t offset = value_of(place.base, before) +
                           value_of(place.index, before) * place.scale + place.disp.value;
    if (decoded.address_width == 32 && place.base != ZYDIS_REGISTER_RSP) offset &= UINT32_MAX;
    Range touched{GuestAddress{value_of(place.segment, before) + offset}, operand.size / 8U};
    if (is_repeated) {
      if ((before.rflags & kDirectionFlag) != 0)
        touched.start = touched.end() - touched.size * rounds;
      touched.size *= rounds;
    }
    found.push_back({touched, (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0,
                     (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0});
  }
  return found;
}

}  // namespace drec
