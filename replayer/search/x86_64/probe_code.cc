#include "replayer/search/x86_64/probe_code.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/x86_64/register_numbers.h"
#include "preload/images.h"
#include "replayer/search/x86_64/code_builder.h"
#include "tracer/control/x86_64/instructions.h"

namespace drec {
namespace {

using Kind = LiveInstruction::Kind;
using Label = CodeBuilder::Label;
using Condition = CodeBuilder::Condition;

constexpr GuestAddress kState = kRuntimeCode.end() + offsetof(SharedState, probe);
constexpr GuestAddress kSpilled = kState + offsetof(ProbeState, spilled);
constexpr GuestAddress kExpected = kState + offsetof(ProbeState, expected);
constexpr GuestAddress kSavedRax = kState + offsetof(ProbeState, rax);
constexpr GuestAddress kSavedFlags = kState + offsetof(ProbeState, flags);
constexpr GuestAddress kSavedRsp = kState + offsetof(ProbeState, rsp);
constexpr GuestAddress kCostlyTests = kState + offsetof(ProbeState, costly_tests);
constexpr GuestAddress kStackTop =
    kRuntimeCode.end() + offsetof(SharedState, task) + offsetof(TaskState, frame);

static_assert(kMostClues < std::tuple_size_v<decltype(ProbeState::expected)>);

constexpr auto reg = CodeBuilder::reg;
constexpr auto number = CodeBuilder::number;

ZydisEncoderOperand at(GuestAddress address, std::uint16_t size = 8) {
  return CodeBuilder::at(address, size);
}

ZydisEncoderOperand nth(ZydisRegisterClass kind, std::uint32_t index) {
  return reg(ZydisRegisterEncode(kind, static_cast<std::uint8_t>(index)));
}

ZydisEncoderOperand through(ZydisRegister base, ZydisRegister index = ZYDIS_REGISTER_NONE) {
  ZydisEncoderOperand operand = at({});
  operand.mem.base = base;
  operand.mem.index = index;
  operand.mem.scale = index == ZYDIS_REGISTER_NONE ? 0 : 1;
  return operand;
}

// The guest's stack is never touched, since even what lies below it is part of the digest.
class ProbeAssembler {
 public:
  ProbeAssembler(GuestAddress origin, std::vector<LiveInstruction> instructions, ProbeState& state)
      : code_(origin), instructions_(std::move(instructions)), state_(state) {
    const GuestAddress anchor = instructions_.front().address;
    // The anchor first, then what follows it, then what precedes it.
    std::ranges::sort(instructions_, {}, [&](const auto& one) { return one.address - anchor; });
    for (const LiveInstruction& one : instructions_)
      labels_.emplace(one.address, code_.new_label());
  }

  Result<ProbeCode> assemble(std::span<const Clue> clues, const Registers& wanted) {
    const LiveInstruction& anchor = instructions_.front();
    const bool keeps_flags = may_read_flags(instructions_, anchor.address);
    const Label rejected = code_.new_label();
    const Label other_clues = code_.new_label();
    ProbeCode probe;

    code_.place(labels_.at(anchor.address));
    if (anchor.kind == Kind::kRepeated) run_rounds_until(anchor, wanted.rcx);
    if (keeps_flags) save_flags();
    // Nearly all passes fail the first test, so they take no branch.
    if (clues.empty()) {
      code_.jump(other_clues);
    } else {
      test(clues.front(), wanted, rejected);
      code_.branch(Condition::kEqual, other_clues);
    }
    code_.place(rejected);
    if (keeps_flags) restore_flags();
    copy_instructions(probe);

    code_.place(other_clues);
    for (const Clue& clue : clues.subspan(clues.empty() ? 0 : 1)) {
      test(clue, wanted, rejected);
      code_.branch(Condition::kNotEqual, rejected);
    }
    if (keeps_flags) restore_flags();
    code_.add(ZYDIS_MNEMONIC_INT3);
    probe.trap = code_.here();
    for (const auto& [target, label] : exits_) {
      code_.place(label);
      code_.jump(target);
    }

    std::optional<Bytes> bytes = code_.finish();
    if (!bytes || bytes->size() > kMostProbeBytes) return failure("cannot assemble a probe");
    probe.bytes = *std::move(bytes);
    return probe;
  }

 private:
  void save_rax() { code_.add(ZYDIS_MNEMONIC_MOV, {at(kSavedRax), rax_}); }
  void restore_rax() { code_.add(ZYDIS_MNEMONIC_MOV, {rax_, at(kSavedRax)}); }

  void save_flags() {
    save_rax();
    code_.add(ZYDIS_MNEMONIC_LAHF);
    code_.add(ZYDIS_MNEMONIC_SETO, {reg(ZYDIS_REGISTER_AL)});
    code_.add(ZYDIS_MNEMONIC_MOV, {at(kSavedFlags), rax_});
    restore_rax();
  }

  void restore_flags() {
    save_rax();
    code_.add(ZYDIS_MNEMONIC_MOV, {rax_, at(kSavedFlags)});
    code_.add(ZYDIS_MNEMONIC_ADD, {reg(ZYDIS_REGISTER_AL), number(0x7f)});  // Overflows from 1.
    code_.add(ZYDIS_MNEMONIC_SAHF);
    restore_rax();
  }

  ZydisEncoderOperand constant(std::uint64_t value) {
    state_.expected.at(constants_) = value;
    return at(kExpected + sizeof value * constants_++);
  }

  // Splits the instruction in two, so that the filter sees the moment at which `count` is left.
  void run_rounds_until(const LiveInstruction& anchor, std::uint64_t count) {
    const ZydisEncoderOperand rcx = reg(ZYDIS_REGISTER_RCX);
    const ZydisEncoderOperand left = constant(count);
    const Label whole = code_.new_label();
    const Label done = code_.new_label();
    save_flags();
    code_.add(ZYDIS_MNEMONIC_CMP, {rcx, left});
    code_.branch(Condition::kNotAbove, whole);
    code_.add(ZYDIS_MNEMONIC_SUB, {rcx, left});
    restore_flags();
    code_.copy(anchor.bytes);
    save_rax();
    code_.add(ZYDIS_MNEMONIC_MOV, {rax_, left});
    code_.add(ZYDIS_MNEMONIC_LEA, {rcx, through(ZYDIS_REGISTER_RCX, ZYDIS_REGISTER_RAX)});
    restore_rax();
    if (anchor.ends_on_zero) {
      code_.branch(*anchor.ends_on_zero ? Condition::kEqual : Condition::kNotEqual,
                   label_for(anchor.range().end()));
    }
    code_.jump(done);
    code_.place(whole);
    restore_flags();
    code_.place(done);
  }

  // Sets the zero flag if the clue holds. If it does not, it may also jump to `rejected`.
  void test(const Clue& clue, const Registers& wanted, Label rejected) {
    if (clue.kind == Clue::Kind::kRegister) return test_register(clue.index, clue.value);
    const ZydisEncoderOperand value = number(static_cast<std::int32_t>(clue.value));
    if (clue.kind == Clue::Kind::kWord) return test_word(clue.address, value, wanted, rejected);
    code_.add(ZYDIS_MNEMONIC_INC, {at(kCostlyTests)});
    if (clue.kind == Clue::Kind::kLane)
      return code_.add(ZYDIS_MNEMONIC_CMP, {at(spill_lane(clue), 4), value});
    save_rax();
    hash_page(clue.address);
    code_.add(ZYDIS_MNEMONIC_CMP, {reg(ZYDIS_REGISTER_EAX), value});
    restore_rax();
  }

  void test_register(std::uint32_t index, std::uint64_t value) {
    code_.add(ZYDIS_MNEMONIC_CMP, {nth(ZYDIS_REGCLASS_GPR64, index), constant(value)});
  }

  // Saving and restoring a register would take longer than a whole pass of a tight loop.
  void test_word(GuestAddress word, const ZydisEncoderOperand& value, const Registers& wanted,
                 Label rejected) {
    ZydisEncoderOperand operand = at(word, 4);
    if (within_reach(code_.here(), word)) {
      constexpr std::uint64_t kSize = 10;
      const auto distance = static_cast<std::uint32_t>(word - (code_.here() + kSize));
      code_.copy(std::array<std::uint8_t, 2>{0x81, 0x3d});  // cmpl $value, distance(%rip)
      code_.copy(bytes_of(distance));
      return code_.copy(bytes_of(static_cast<std::uint32_t>(value.imm.u)));
    }
    for (std::uint32_t index = 0; index < kGeneralRegisters.size(); ++index) {
      const GuestAddress base{wanted.*kGeneralRegisters[index]};
      if (!within_reach(base, word)) continue;
      test_register(index, base.value());
      code_.branch(Condition::kNotEqual, rejected);
      operand.mem.base = nth(ZYDIS_REGCLASS_GPR64, index).reg.value;
      operand.mem.displacement = static_cast<std::int64_t>(word - base);
      return code_.add(ZYDIS_MNEMONIC_CMP, {operand, value});
    }
    save_rax();
    code_.add(ZYDIS_MNEMONIC_MOV, {rax_, number(word.value())});
    operand.mem.base = ZYDIS_REGISTER_RAX;
    operand.mem.displacement = 0;
    code_.add(ZYDIS_MNEMONIC_CMP, {operand, value});
    restore_rax();
  }

  void hash_page(GuestAddress page) {
    const ZydisEncoderOperand rsp = reg(ZYDIS_REGISTER_RSP);
    code_.add(ZYDIS_MNEMONIC_MOV, {at(kSavedRsp), rsp});
    code_.add(ZYDIS_MNEMONIC_MOV, {rsp, number(kStackTop.value())});
    code_.add(ZYDIS_MNEMONIC_MOV, {rax_, number(page.value())});
    code_.add(ZYDIS_MNEMONIC_CALL, {constant(runtime_landmarks().hash_page.value())});
    code_.add(ZYDIS_MNEMONIC_MOV, {rsp, at(kSavedRsp)});
  }

  // Stores the register that holds the lane. Returns where the lane then lies.
  GuestAddress spill_lane(const Clue& clue) {
    const std::uint32_t offset = clue.offset;
    const auto spill_zmm = [&](std::uint32_t index) {
      code_.add(ZYDIS_MNEMONIC_VMOVUPS,
                {at(kSpilled, 64), reg(ZYDIS_REGISTER_K0), nth(ZYDIS_REGCLASS_ZMM, index)});
    };
    switch (clue.index) {
      case 0:
        code_.add(ZYDIS_MNEMONIC_FXSAVE, {at(kSpilled, 512)});
        return kSpilled + 32 + (offset - 5);
      case 1:
        code_.add(ZYDIS_MNEMONIC_MOVUPS, {at(kSpilled, 16), nth(ZYDIS_REGCLASS_XMM, offset / 16)});
        return kSpilled + offset % 16;
      case 2:
        code_.add(ZYDIS_MNEMONIC_VMOVUPS, {at(kSpilled, 32), nth(ZYDIS_REGCLASS_YMM, offset / 16)});
        return kSpilled + 16 + offset % 16;
      case 5:
        code_.add(ZYDIS_MNEMONIC_KMOVQ, {at(kSpilled), nth(ZYDIS_REGCLASS_MASK, offset / 8)});
        return kSpilled + offset % 8;
      case 6:
        spill_zmm(offset / 32);
        return kSpilled + 32 + offset % 32;
      default:
        spill_zmm(16 + offset / 64);
        return kSpilled + offset % 64;
    }
  }

  // The copy of what lies there, or else a way to the original.
  Label label_for(GuestAddress address) {
    if (const auto copied = labels_.find(address); copied != labels_.end()) return copied->second;
    if (!exits_.contains(address)) exits_.emplace(address, code_.new_label());
    return exits_.at(address);
  }

  void continue_at(GuestAddress address) {
    if (labels_.contains(address)) return code_.jump(labels_.at(address));
    code_.jump(address);
  }

  void copy_instructions(ProbeCode& probe) {
    for (auto one = instructions_.begin(); one != instructions_.end(); ++one) {
      if (one != instructions_.begin()) code_.place(labels_.at(one->address));
      probe.copies.emplace(one->address, code_.here());
      copy(*one);
      const bool next_follows =
          one + 1 != instructions_.end() && one[1].address == one->range().end();
      if (one->falls_through() && !next_follows) continue_at(one->range().end());
    }
  }

  void copy(const LiveInstruction& one) {
    if (one.kind == Kind::kJump) return continue_at(one.target);
    if (one.kind == Kind::kBranch) {
      return code_.branch(static_cast<Condition>(one.opcode & 0xf), label_for(one.target));
    }
    if (one.kind == Kind::kCountedBranch) {
      // If taken it skips a short jump, which otherwise skips the long one.
      code_.copy(std::array<std::uint8_t, 4>{one.opcode, 2, 0xeb, kJumpSize});
      return code_.jump(label_for(one.target));
    }
    Bytes bytes = one.bytes;
    if (one.relative_operand != 0) {
      const auto distance = static_cast<std::uint32_t>(one.target - (code_.here() + bytes.size()));
      std::memcpy(&bytes[one.relative_operand], &distance, sizeof distance);
    }
    code_.copy(bytes);
  }

  const ZydisEncoderOperand rax_ = reg(ZYDIS_REGISTER_RAX);
  CodeBuilder code_;
  std::vector<LiveInstruction> instructions_;
  ProbeState& state_;
  std::size_t constants_ = 0;
  std::map<GuestAddress, Label> labels_;
  std::map<GuestAddress, Label> exits_;
};

}  // namespace

Result<ProbeCode> assemble_probe(GuestAddress origin, std::vector<LiveInstruction> instructions,
                                 std::span<const Clue> clues, const Registers& wanted,
                                 ProbeState& state) {
  std::erase_if(instructions, [&](const LiveInstruction& one) {
    return one.relative_operand != 0 && !within_reach(origin, one.target);
  });
  if (instructions.empty() || instructions.front().address != wanted.ip()) {
    constexpr std::uint8_t kBreakpoint = 0xcc;
    return ProbeCode{{kBreakpoint}, origin + 1};
  }
  return ProbeAssembler{origin, std::move(instructions), state}.assemble(clues, wanted);
}

bool has_rounds_before(const LiveInstruction& anchor, const Registers& now,
                       const Registers& wanted) {
  return anchor.kind == Kind::kRepeated && now.rcx > wanted.rcx;
}

}  // namespace drec
