#include "replayer/search/probe.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/error.h"
#include "base/x86_64/register_numbers.h"
#include "tracer/control/x86_64/debug_registers.h"
#include "tracer/control/x86_64/instructions.h"

namespace drec {
namespace {

constexpr std::uint64_t kWindowRadius = 1024;

// A step sets the trap flag, which `pushf` has just stored.
Result<> hide_trap_flag(const RemoteMemory& memory, const Registers& registers) {
  const auto flags = static_cast<std::uint16_t>(
      memory.read<std::uint16_t>(registers.sp()).value_or(0) & ~kTrapFlag);
  return memory.write(registers.sp(), bytes_of(flags));
}

Range window_around(GuestAddress anchor, Range mapping) {
  return mapping.intersection({anchor - kWindowRadius, 2 * kWindowRadius});
}

}  // namespace

MapsEntry mapping_at(std::span<const MapsEntry> maps, GuestAddress address) {
  const auto found =
      std::ranges::find_if(maps, [&](const MapsEntry& one) { return one.range.contains(address); });
  return found == maps.end() ? MapsEntry{} : *found;
}

bool can_change(const MapsEntry& code) {
  return code.shared || (code.protection & PROT_WRITE) != 0;
}

Probe::Probe(ReplayedSpace& space, const item::Position& position, const MapsEntry& code,
             ProbePlace place, ProbeMethod method)
    : space_(space), position_(position), mapping_(code), place_(place), method_(method) {
  state().costly_tests = 0;
}

Result<Probe> Probe::place(ReplayedSpace& space, const item::Position& position,
                           std::span<const MapsEntry> maps, ProbeMethod method) {
  const std::optional<ProbePlace> place = find_probe_place(maps, position.general);
  if (!place) return failure("the guest has left no addresses free for a probe");
  DREC_TRY(space.host.map({place->pages, PROT_READ | PROT_EXEC}));
  return Probe{space, position, mapping_at(maps, position.general.ip()), *place, method};
}

Range Probe::jump_range() const { return {anchor(), kJumpSize}; }

Result<Probe::Finding> Probe::run() {
  for (;;) {
    if (!std::exchange(at_tick_, false)) DREC_TRY(prepare_to_run());
    const Until until = lure_ == Lure::kNone ? Until::kEmulatedStep : Until::kEmulatedSyscall;
    const Stop stop = DREC_TRY(space_.host.run_to_next_stop(until));
    ++stops_;
    space_.seat.note_stop();
    if (std::optional<Finding> finding = DREC_TRY(interpret(stop))) return *finding;
  }
}

// The task is in the guest's own code.
Result<> Probe::prepare_to_run() {
  StoppedTask& task = space_.host.task();
  Registers registers = DREC_TRY(task.registers());
  const GuestAddress ip = registers.ip();
  DREC_TRY(update_code(ip == anchor()));
  if (!DREC_TRY(set_lure(choose_lure(ip)))) {
    has_breakpoints_ = false;
    return prepare_to_run();
  }

  const auto copy = code_->copies.find(ip);
  if (copy != code_->copies.end() && lure_ != Lure::kNone) {
    const bool splits = ip == anchor() && has_rounds_before(first_, registers, position_.general);
    registers.set_ip(splits ? place_.origin : copy->second);
  }
  registers.rflags &= ~kResumeFlag;
  if (registers.ip() == anchor()) registers.rflags |= kResumeFlag;
  task.set_registers(about_to_run(registers));
  steps_over_pushf_ =
      lure_ == Lure::kNone && read_instruction(space_.host.memory(), ip).pushes_flags;
  return {};
}

Result<> Probe::update_code(bool at_anchor) {
  const bool may_have_changed =
      can_change(mapping_) && lure_ != Lure::kJump && (at_anchor || !has_breakpoints_);
  if (first_.bytes.empty() || may_have_changed) read_code();
  if (code_) return {};
  code_ =
      DREC_TRY(assemble_probe(place_.origin, instructions_, clues_, position_.general, state()));
  return space_.host.memory().write(place_.origin, code_->bytes);
}

void Probe::read_code() {
  const RemoteMemory& memory = space_.host.memory();
  first_ = read_instruction(memory, anchor());
  std::size_t most = kMostCopiedInstructions;
  if (method_ == ProbeMethod::kEveryPass) {
    most = first_.kind == LiveInstruction::Kind::kRepeated ? 1 : 0;
  }
  std::vector<LiveInstruction> copied =
      read_reachable_code(memory, anchor(), window_around(anchor(), mapping_.range), most);

  const auto is_covered = [&](const LiveInstruction& one) {
    return jump_range().contains(one.address);
  };
  const auto is_final = [&](const LiveInstruction& one) {
    const ByteView recorded = ByteView{position_.code}.subspan(
        std::min<std::size_t>(one.address - anchor(), position_.code.size()));
    return !is_covered(one) || std::ranges::mismatch(one.bytes, recorded).in1 == one.bytes.end();
  };
  const bool has_room = mapping_.range.contains(jump_range().end() - 1) &&
                        (place_.is_self_guarding || (first_.bytes.size() >= kJumpSize &&
                                                     within_reach(anchor(), place_.origin)));
  // Code that is not yet what it was at the position would overwrite the jump.
  can_jump_ =
      method_ == ProbeMethod::kJump && has_room &&
      (!can_change(mapping_) || (is_final(first_) && std::ranges::all_of(copied, is_final)));

  const auto lands_under_jump = [&](const LiveInstruction& one) {
    return one.is_direct_branch() && one.target != anchor() && jump_range().contains(one.target);
  };
  // Under a jump the rest is copied for speed alone, so not if that could change what it does.
  if (can_jump_ && std::ranges::none_of(copied, lands_under_jump)) {
    std::erase_if(copied, [&](const LiveInstruction& one) {
      return !is_covered(one) && (one.is_x87 || can_change(mapping_));
    });
  }
  if (copied != instructions_) code_.reset();
  instructions_ = std::move(copied);
}

Probe::Lure Probe::choose_lure(GuestAddress ip) const {
  if (!can_jump_ || (code_->copies.empty() && has_breakpoints_)) {
    return has_breakpoints_ ? Lure::kBreakpoint : Lure::kNone;
  }
  // What the jump covers runs from its copy. If it has none, it is stepped over where it lies.
  return jump_range().contains(ip) && !code_->copies.contains(ip) ? Lure::kNone : Lure::kJump;
}

Result<bool> Probe::set_lure(Lure lure) {
  if (lure == lure_) return true;
  const StoppedTask& task = space_.host.task();
  if (lure_ == Lure::kBreakpoint || (lure_ == Lure::kJump && can_change(mapping_))) {
    clear_debug_registers(task);
  }
  if (std::exchange(lure_, Lure::kNone) == Lure::kJump) DREC_TRY(write_code(replaced_));

  if (lure == Lure::kBreakpoint && !set_hardware_breakpoint(task, anchor())) return false;
  if (lure == Lure::kJump) {
    replaced_ = space_.host.memory().read_some(jump_range());
    DREC_TRY(write_code(jump(anchor(), place_.origin)));
    // Without one, a disturbed search shows only by running out of time.
    Range whole = jump_range();
    for (const LiveInstruction& one : instructions_) {
      if (!one.range().contains(jump_range().end() - 1)) continue;
      whole = Range::between(anchor(), one.range().end());
    }
    if (can_change(mapping_) && !set_hardware_watchpoint(task, whole)) {
      set_hardware_watchpoint(task, jump_range());
    }
  }
  lure_ = lure;
  return true;
}

Result<> Probe::write_code(ByteView bytes) {
  HostProcess& host = space_.host;
  if (!mapping_.shared) return host.memory().write(anchor(), bytes);
  // Not even a tracer may write to shared memory that is read-only.
  DREC_TRY(host.protect({mapping_.range, mapping_.protection | PROT_WRITE}));
  DREC_TRY(host.memory().write(anchor(), bytes));
  return host.protect({mapping_.range, mapping_.protection});
}

Result<std::optional<Probe::Finding>> Probe::interpret(const Stop& stop) {
  using Found = std::optional<Finding>;
  StoppedTask& task = space_.host.task();
  Registers registers = DREC_TRY(task.registers());
  const auto* signal = std::get_if<SignalArrived>(&stop);
  const auto is = [&](int number, int code) {
    return signal != nullptr && signal->info.si_signo == number && signal->info.si_code == code;
  };

  if (is(SIGTRAP, SI_KERNEL) && registers.ip() == code_->trap) {
    registers.set_ip(anchor());
    task.set_registers(registers);
    return Found{Candidate{}};
  }
  if (is(SIGTRAP, TRAP_HWBKPT)) {
    return lure_ == Lure::kJump ? Found{Disturbed{}} : Found{Candidate{}};
  }
  if (is(SIGILL, ILL_ILLOPN) && lure_ == Lure::kJump && jump_range().contains(registers.ip())) {
    return Found{};
  }
  if (is(SIGTRAP, TRAP_TRACE) && lure_ == Lure::kNone) {
    if (steps_over_pushf_) DREC_TRY(hide_trap_flag(space_.host.memory(), registers));
    return registers.ip() == anchor() ? Found{Candidate{}} : Found{};
  }
  if (std::optional<Arrival> arrival = DREC_TRY(interpret_stop(space_.host, stop))) {
    return Found{*arrival};
  }
  at_tick_ = true;
  return Found{Tick{}};
}

bool Probe::add_clue(const Clue& clue) {
  const Range read{clue.address,
                   clue.kind == Clue::Kind::kPage ? kPageSize : sizeof(std::uint32_t)};
  const bool sees_jump = method_ == ProbeMethod::kJump && read.overlaps(jump_range());
  if (sees_jump || !insert_clue(clues_, clue)) return false;
  code_.reset();
  return true;
}

Result<> Probe::lift() {
  if (lure_ == Lure::kJump && can_change(mapping_)) DREC_TRY(set_lure(Lure::kNone));
  return {};
}

Result<> Probe::remove() {
  StoppedTask& task = space_.host.task();
  Registers registers = DREC_TRY(task.registers());
  if (kRuntimeArea.contains(registers.sp())) registers.rsp = state().rsp;
  if (place_.pages.contains(registers.ip()) || kRuntimeCode.contains(registers.ip())) {
    const GuestAddress in_probe = registers.ip();
    registers.set_ip(anchor());
    if (code_) {
      for (const auto& [original, copy] : code_->copies) {
        if (copy == in_probe) registers.set_ip(original);
      }
    }
  }
  task.set_registers(registers);
  DREC_TRY(set_lure(Lure::kNone));
  return space_.host.unmap(place_.pages);
}

}  // namespace drec
