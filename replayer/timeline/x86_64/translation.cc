#include "replayer/timeline/x86_64/translation.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "replayer/timeline/x86_64/run_state.h"
#include "tracer/control/x86_64/instructions.h"

namespace drec {
namespace {

constexpr std::uint8_t kRax = 0, kRcx = 1, kRdx = 2, kRbx = 3, kRsp = 4, kRbp = 5, kRsi = 6,
                       kRdi = 7, kR11 = 11;
constexpr std::uint8_t kStore = 0x89, kLoad = 0x8b, kLoadAddress = 0x8d;
constexpr std::uint8_t kNop = 0x90;

constexpr GuestAddress kTicksLeft = kRunState + offsetof(RunState, ticks_left);
constexpr GuestAddress kAccessed = kRunState + offsetof(RunState, accessed);

constexpr GuestAddress saved(std::uint8_t reg) {
  return kRunState + offsetof(RunState, saved) + 8 * std::uint64_t{reg};
}

// Zydis's encoder would take longer than all the rest of a translation. Nothing here changes a
// flag.
class Emitter {
 public:
  Emitter() { code.reserve(kUsualSize); }

  void emit(std::initializer_list<std::uint8_t> bytes) { copy(bytes); }
  void copy(ByteView bytes) {
    for (const std::uint8_t byte : bytes) code.push_back(byte);
  }
  void word(std::uint64_t value) { copy(bytes_of(static_cast<std::uint32_t>(value))); }

  // For an address below 2 GiB.
  void with_slot(std::uint8_t opcode, std::uint8_t reg, GuestAddress slot) {
    emit({to_byte(0x48 | reg >> 3 << 2), opcode, to_byte((reg & 7) << 3 | 4), 0x25});
    word(slot.value());
  }

  void load_number(std::uint8_t reg, std::uint64_t value) {
    emit({to_byte(0x48 | reg >> 3), to_byte(0xb8 | (reg & 7))});
    copy(bytes_of(value));
  }

  // Without the segment.
  void with_operand(std::uint8_t opcode, std::uint8_t reg, const ZydisDecodedOperandMem& place) {
    std::optional<std::uint8_t> base = register_number(place.base);
    const std::optional<std::uint8_t> index = register_number(place.index);
    std::int64_t distance = place.disp.value;
    if (distance != static_cast<std::int32_t>(distance)) {
      load_number(reg, std::exchange(distance, 0));
      base = reg;
    }
    if (ZydisRegisterGetClass(place.base) == ZYDIS_REGCLASS_GPR32 ||
        ZydisRegisterGetClass(place.index) == ZYDIS_REGCLASS_GPR32) {
      emit({0x67});
    }
    constexpr std::uint8_t kNoIndex = 4, kNoBase = 5;
    const std::uint8_t scaled = index.value_or(kNoIndex);
    const std::uint8_t added = base.value_or(kNoBase);
    const int scale = index ? std::countr_zero(place.scale) : 0;
    emit({to_byte(0x48 | reg >> 3 << 2 | scaled >> 3 << 1 | added >> 3), opcode,
          to_byte((base ? 0x80 : 0) | (reg & 7) << 3 | 4),
          to_byte(scale << 6 | (scaled & 7) << 3 | (added & 7))});
    word(distance);
  }

  void add_rax_to_rcx() { emit({0x48, 0x8d, 0x0c, 0x01}); }

  // A short jump forwards, to where land() is called.
  std::size_t skip(std::uint8_t opcode) {
    emit({opcode, 0});
    return code.size();
  }
  std::size_t skip_if_rcx_is_zero() { return skip(0xe3); }
  void land(std::size_t skip) { code[skip - 1] = to_byte(code.size() - skip); }

  Bytes code;

 private:
  static constexpr std::size_t kUsualSize = 128;

  static std::uint8_t to_byte(auto value) { return static_cast<std::uint8_t>(value); }
};

class Translator : Emitter {
 public:
  Translator(const GuestInstruction& instruction, const TranslationSetting& setting)
      : one_(instruction), setting_(setting) {}

  Translation translate() {
    if (setting_.has_hook_slot) {
      emit({kNop});
      copy(no_jump());
    }
    if (!setting_.filter.empty()) run_filter();
    if (setting_.may_be_rewritten) check_own_bytes();
    if (setting_.checked != CheckedAccesses::kNone) check_accesses();
    result_.body = result_.tail = here();
    switch (one_.flow) {
      case Flow::kPlain:
        plain();
        break;
      case Flow::kJump:
        jump();
        break;
      case Flow::kBranch:
        branch();
        break;
      case Flow::kComputed:
        computed_jump();
        break;
      case Flow::kSystemCall:
        system_call();
        break;
      case Flow::kEvent:
        trap(Spot::Kind::kEvent);
        break;
      case Flow::kAside:
        trap(Spot::Kind::kAside);
        break;
    }
    result_.code = std::move(code);
    return std::move(result_);
  }

 private:
  GuestAddress here() const { return setting_.origin + code.size(); }

  void borrow(std::uint8_t reg) {
    if ((borrowed_ >> reg & 1) == 0) with_slot(kStore, reg, saved(reg));
    borrowed_ |= static_cast<std::uint16_t>(1 << reg);
  }

  void give_back() {
    for (; borrowed_ != 0; borrowed_ &= static_cast<std::uint16_t>(borrowed_ - 1)) {
      const auto reg = static_cast<std::uint8_t>(std::countr_zero(borrowed_));
      with_slot(kLoad, reg, saved(reg));
    }
  }

  void note(Spot::Kind kind) { result_.spots.push_back({here(), kind, borrowed_}); }

  void trap(Spot::Kind kind) {
    note(kind);
    emit({kTrapInstruction});
  }

  void trap_unless_rcx_is_zero(Spot::Kind kind) {
    const std::size_t past = skip_if_rcx_is_zero();
    trap(kind);
    land(past);
  }

  void link(std::initializer_list<std::uint8_t> opcode, GuestAddress target) {
    emit(opcode);
    word(0);
    result_.links.push_back({here(), target});
  }

  void run_filter() {
    borrow(kRax);
    borrow(kRcx);
    const GuestAddress start = here();
    copy(setting_.filter);
    trap_unless_rcx_is_zero(Spot::Kind::kFilter);
    result_.filter = Range::between(start, here());
    give_back();
  }

  void check_own_bytes() {
    borrow(kRax);
    borrow(kRcx);
    const std::size_t size = one_.bytes.size();
    const std::size_t width = std::min<std::size_t>(std::bit_floor(size), 8);
    for (std::size_t done = 0; done < size; done += width) {
      const std::size_t offset = std::min(done, size - width);
      std::uint64_t expected = 0;
      std::memcpy(&expected, &one_.bytes[offset], width);
      load_number(kRax, (one_.address + offset).value());
      note(Spot::Kind::kFault);
      if (width == 8) emit({0x48});
      if (width >= 4) emit({kLoad, 0x00});  // mov (%rax), %rax
      if (width < 4) emit({0x0f, static_cast<std::uint8_t>(0xb5 + width), 0x00});  // movzx
      load_number(kRcx, -expected);
      add_rax_to_rcx();
      trap_unless_rcx_is_zero(Spot::Kind::kRewritten);
    }
    give_back();
  }

  void check_accesses() {
    if (one_.is_irregular || one_.is_repeated) return trap(Spot::Kind::kNearWatchpoint);
    for (const ZydisDecodedOperand& operand : one_.memory_operands()) {
      if (setting_.checked == CheckedAccesses::kAll ||
          (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
        check_access(operand);
      }
    }
  }

  void check_access(const ZydisDecodedOperand& operand) {
    borrow(kRcx);
    with_operand(kLoadAddress, kRcx, operand.mem);
    if (has_segment_base(operand)) {
      const bool is_fs = operand.mem.segment == ZYDIS_REGISTER_FS;
      borrow(kRax);
      with_slot(kLoad, kRax,
                kRunState + (is_fs ? offsetof(RunState, fs_base) : offsetof(RunState, gs_base)));
      add_rax_to_rcx();
    }
    with_slot(kStore, kRcx, kAccessed);
    emit({0x0f, 0xb7, 0xc9, 0x0f, 0xb6, 0x89});  // movzwl %cx, %ecx; movzbl table(%rcx), %ecx
    word((setting_.tables + offsetof(CacheTables, near_watchpoint)).value());
    const std::size_t past = skip_if_rcx_is_zero();
    with_slot(kStore, kRsp, saved(kRsp));
    load_number(kRsp, (kRunState + sizeof(RunState)).value());
    load_number(kRcx, std::max(operand.size / 8, 1));
    emit({0xff, 0x14, 0x25});  // call *slot
    word((setting_.tables + offsetof(CacheTables, watch_test_address)).value());
    with_slot(kLoad, kRsp, saved(kRsp));
    trap_unless_rcx_is_zero(Spot::Kind::kNearWatchpoint);
    land(past);
    give_back();
  }

  static bool has_segment_base(const ZydisDecodedOperand& operand) {
    return operand.mem.segment == ZYDIS_REGISTER_FS || operand.mem.segment == ZYDIS_REGISTER_GS;
  }

  void plain() {
    // A watchpoint can stop these midway, which must not look like the end of the one before.
    if (one_.is_repeated || one_.is_irregular) emit({kNop});
    if (one_.clears_save_area) {
      const Bytes stub = resolver_stub({}, one_.bytes, {});
      copy(ByteView{stub}.first(stub.size() - kJumpSize));
    } else if ((one_.decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0) {
      relocate();
    } else {
      copy(one_.bytes);
    }
    result_.tail = here();
  }

  void relocate() {
    const GuestAddress operand = one_.end() + one_.decoded.raw.disp.value;
    Bytes bytes = one_.bytes;
    std::uint32_t distance = 0;
    if (within_reach(here(), operand)) {
      distance = static_cast<std::uint32_t>(operand - (here() + bytes.size()));
    } else {
      const std::uint8_t base = address_through_free_register(bytes);
      borrow(base);
      load_number(base, operand.value());
      note(Spot::Kind::kFault);
    }
    std::memcpy(&bytes[one_.decoded.raw.disp.offset], &distance, sizeof distance);
    copy(bytes);
    give_back();
  }

  // No instruction uses all four. A prefix may turn each into one of the upper eight.
  std::uint8_t address_through_free_register(Bytes& bytes) const {
    std::uint8_t& form = bytes[one_.decoded.raw.modrm.offset];
    std::uint8_t base = 0;
    for (const std::uint8_t low_bits : {kRsi, kRdi, kRbx, kRbp}) {
      form = static_cast<std::uint8_t>(0x80 | (form & 0x38) | low_bits);
      const GuestInstruction changed = GuestInstruction::decode(bytes, {}, false);
      for (const ZydisDecodedOperand& operand : changed.operands()) {
        if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operand.visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT) {
          base = register_number(operand.mem.base).value_or(0);
        }
      }
      if (std::ranges::none_of(one_.operands(), [&](const ZydisDecodedOperand& operand) {
            return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
                   register_number(operand.reg.value) == base;
          })) {
        break;
      }
    }
    return base;
  }

  // The tick counts only once the push can no longer fault.
  void tick_and_push() {
    const GuestAddress ticks_left = kTicksLeft + 8 * counter_of(one_.address);
    if (one_.ticks()) {
      borrow(kRcx);
      with_slot(kLoad, kRcx, ticks_left);
      // The trap is the last byte of a long nop, so that the usual way takes no branch.
      const std::size_t to_trap = skip_if_rcx_is_zero();
      emit({0x0f, 0x1f, 0x40});
      land(to_trap);
      trap(Spot::Kind::kOutOfTicks);
    }
    if (one_.is_call) {
      note(Spot::Kind::kFault);
      emit({0xff, 0x35});  // push distance(%rip)
      word(0);
      push_end_ = code.size();
    }
    if (one_.ticks()) {
      emit({0x48, 0x8d, 0x49, 0xff});  // lea -1(%rcx), %rcx
      with_slot(kStore, kRcx, ticks_left);
    }
  }

  void place_return_address() {
    if (!one_.is_call) return;
    const auto distance = static_cast<std::uint32_t>(code.size() - push_end_);
    std::memcpy(&code[push_end_ - sizeof distance], &distance, sizeof distance);
    copy(bytes_of(one_.end()));
  }

  void jump() {
    tick_and_push();
    give_back();
    result_.tail = here();
    link({0xe9}, one_.target);
    place_return_address();
  }

  void branch() {
    tick_and_push();
    give_back();
    result_.tail = here();
    const std::uint8_t opcode = one_.decoded.opcode;
    if ((opcode & 0xf0) != 0xe0) {
      return link({0x0f, static_cast<std::uint8_t>(0x80 | (opcode & 0xf))}, one_.target);
    }
    // `loop` and `jrcxz` have only a short form. If taken, it skips the jump over the link.
    if (one_.decoded.address_width == 32) emit({0x67});
    emit({opcode, 2, 0xeb, kJumpSize});
    link({0xe9}, one_.target);
  }

  void load_target() {
    const ZydisDecodedOperand& first = one_.all_operands[0];
    if (one_.stack_change <= 0 && first.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      return with_operand(kLoadAddress, kRax, {{}, {}, first.reg.value, {}, 0, {}});
    }
    ZydisDecodedOperand operand = one_.memory_operands().front();
    if (operand.mem.disp.value != static_cast<std::int32_t>(operand.mem.disp.value)) {
      load_number(kRax, std::exchange(operand.mem.disp.value, 0));
      operand.mem.base = ZYDIS_REGISTER_RAX;
    }
    note(Spot::Kind::kFault);
    if (has_segment_base(operand))
      emit({static_cast<std::uint8_t>(operand.mem.segment == ZYDIS_REGISTER_FS ? 0x64 : 0x65)});
    with_operand(kLoad, kRax, operand.mem);
  }

  void computed_jump() {
    borrow(kRax);
    load_target();
    borrow(kRcx);
    if (one_.is_call) {
      // A call to an address that is not canonical faults, and only the CPU knows if it pushes.
      emit({0x48, 0x8d, 0x0c, 0x00, 0x48, 0x0f, 0xc9});  // lea (%rax,%rax), %rcx; bswap %rcx
      emit({0x0f, 0xb7, 0xc9});                          // movzwl %cx, %ecx
      trap_unless_rcx_is_zero(Spot::Kind::kAside);
    }
    tick_and_push();
    if (one_.stack_change > 0) {
      with_operand(kLoadAddress, kRsp, {{}, {}, ZYDIS_REGISTER_RSP, {}, 0, {1, one_.stack_change}});
    }
    emit({0xc7, 0x04, 0x25});  // movl $index, slot
    word((kRunState + offsetof(RunState, jumper)).value());
    word(setting_.index);
    emit({0x0f, 0xb7, 0xc8});  // movzwl %ax, %ecx
    result_.tail = here();
    emit({0xff, 0x24, 0xcd});  // jmp *table(,%rcx,8)
    word((setting_.tables + offsetof(CacheTables, landings)).value());
    place_return_address();
  }

  // As a patched site would.
  void system_call() {
    with_slot(kStore, kRcx, kRunState + offsetof(RunState, site_rcx));
    with_slot(kStore, kR11, kRunState + offsetof(RunState, site_r11));
    load_number(kRcx, one_.end().value());
    link({0xe9}, kRuntimeEntry);
  }

  const GuestInstruction& one_;
  const TranslationSetting& setting_;
  Translation result_;
  std::uint16_t borrowed_ = 0;
  std::size_t push_end_ = 0;
};

}  // namespace

Translation translate(const GuestInstruction& instruction, const TranslationSetting& setting) {
  return Translator{instruction, setting}.translate();
}

Bytes landing(GuestAddress target, GuestAddress next) {
  Emitter code;
  code.load_number(kRcx, -target.value());
  code.add_rax_to_rcx();
  const std::size_t found = code.skip_if_rcx_is_zero();
  code.copy(far_jump(next));
  code.land(found);
  code.with_slot(kLoad, kRax, saved(kRax));
  code.with_slot(kLoad, kRcx, saved(kRcx));
  return std::move(code.code);
}

// Takes the size of the access in rcx, and clears that unless the access overlaps a range.
Bytes watch_test(std::span<const Range> watched) {
  Emitter code;
  const auto leave = [&] { code.emit({0x5a, 0x58, 0x9d, 0xc3}); };  // pop %rdx; pop %rax; popf; ret
  code.emit({0x9c, 0x50, 0x52});                                    // pushf; push %rax; push %rdx
  for (const Range range : watched) {
    // They overlap if the last byte of the access lies less than both sizes behind the start.
    code.with_slot(kLoad, kRax, kAccessed);
    code.load_number(kRdx, range.start.value() + 1);
    code.emit({0x48, 0x01, 0xc8, 0x48, 0x29, 0xd0});  // add %rcx, %rax; sub %rdx, %rax
    code.load_number(kRdx, range.size - 1);
    code.emit({0x48, 0x01, 0xca, 0x48, 0x39, 0xd0});  // add %rcx, %rdx; cmp %rdx, %rax
    const std::size_t apart = code.skip(0x73);        // jae
    leave();
    code.land(apart);
  }
  code.emit({0x31, 0xc9});  // xor %ecx, %ecx
  leave();
  return std::move(code.code);
}

Bytes no_jump() { return {0x0f, 0x1f, 0x44, 0x00, 0x00}; }

Bytes far_jump(GuestAddress target) {
  Emitter code;
  code.emit({0xff, 0x25, 2, 0, 0, 0, kTrapInstruction, kTrapInstruction});  // jmp *2(%rip)
  code.copy(bytes_of(target));
  return std::move(code.code);
}

}  // namespace drec
