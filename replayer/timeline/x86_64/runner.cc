#include "replayer/timeline/x86_64/runner.h"

#include <sys/ptrace.h>
#include <sys/user.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "base/x86_64/register_numbers.h"

namespace drec {
namespace {

using Kind = RunEnd::Kind;

constexpr std::uint64_t kZeroFlag = 1 << 6;

std::uint64_t sum_of(const TickCounters& counters) {
  return std::accumulate(counters.begin(), counters.end(), std::uint64_t{0});
}

bool is_canonical(std::uint64_t address) {
  constexpr int kUnusedBits = 16;
  return static_cast<std::int64_t>(address << kUnusedBits) >> kUnusedBits ==
         static_cast<std::int64_t>(address);
}

// Does what a conditional jump does, but for the jump.
bool take_branch(const GuestInstruction& branch, Registers& registers) {
  const std::uint64_t flags = registers.rflags;
  const bool carry = (flags & 1) != 0, parity = (flags & 4) != 0, zero = (flags & kZeroFlag) != 0;
  const bool sign = (flags & 0x80) != 0, overflow = (flags & 0x800) != 0;
  const std::uint8_t opcode = branch.decoded.opcode;
  if ((opcode & 0xf0) != 0xe0) {
    const std::array holds{overflow,
                           carry,
                           zero,
                           carry || zero,
                           sign,
                           parity,
                           sign != overflow,
                           zero || sign != overflow};
    return holds[(opcode & 0xf) / 2] != ((opcode & 1) != 0);
  }
  const std::uint64_t width = branch.decoded.address_width == 32 ? UINT32_MAX : UINT64_MAX;
  if (opcode == 0xe3) return (registers.rcx & width) == 0;
  registers.rcx = (registers.rcx - 1) & width;
  return registers.rcx != 0 && (opcode == 0xe2 || zero == (opcode == 0xe1));
}

bool has_ended_early(const GuestInstruction& repeated, const Registers& registers) {
  const bool compares = (repeated.decoded.opcode & 0xf6) == 0xa6;  // cmps, scas
  const bool ends_on_zero = (repeated.decoded.attributes & ZYDIS_ATTRIB_HAS_REPNE) != 0;
  return compares && ((registers.rflags & kZeroFlag) != 0) == ends_on_zero;
}

// The x87 notes the address of its last instruction, which is that of a translation.
Result<> restore_x87_pointer(const StoppedTask& task, const CodeCache& cache) {
  user_fpregs_struct x87{};
  if (ptrace(PTRACE_GETFPREGS, raw(task.tid()), nullptr, &x87) == 0) {
    const Translated* translated = cache.translation_at(GuestAddress{x87.rip});
    if (translated == nullptr) return {};
    x87.rip = translated->original.value();
    if (ptrace(PTRACE_SETFPREGS, raw(task.tid()), nullptr, &x87) == 0) return {};
  }
  return system_failure("reach the guest's x87 registers");
}

}  // namespace

void Runner::watch(Watchpoints watchpoints) {
  if (watchpoints_ && std::ranges::equal(watchpoints, *watchpoints_)) return;
  watchpoints_.emplace(watchpoints.begin(), watchpoints.end());
  if (!std::exchange(in_hardware_, {}).empty()) clear_debug_registers(task());
  cache_.memory().tables().near_watchpoint.fill(0);
  if (watchpoints.empty()) return;
  for (const auto& [range, kind] : watchpoints) {
    in_hardware_.push_back({range, kind != Watchpoint::Kind::kWrite});
  }
  if (set_hardware_watchpoints(task(), in_hardware_)) return;
  in_hardware_.clear();
  watch_in_software();
}

void Runner::watch_in_software() {
  CacheTables& tables = cache_.memory().tables();
  std::vector<Range> ranges;
  CheckedAccesses checked = CheckedAccesses::kWrites;
  for (const auto& [range, kind] : *watchpoints_) {
    if (kind != Watchpoint::Kind::kWrite) checked = CheckedAccesses::kAll;
    if (ranges.size() < kMostTestedRanges) {
      ranges.push_back(range);
    } else {
      Range& last = ranges.back();
      last = Range::between(std::min(last.start, range.start), std::max(last.end(), range.end()));
    }
    const std::uint64_t count = std::min(range.size, CacheTables::kEntries) + kWidestCheckedAccess;
    for (std::uint64_t back = 1; back < count; ++back) {
      tables.near_watchpoint[(range.end() - back).value() % CacheTables::kEntries] = 1;
    }
  }
  std::ranges::copy(watch_test(ranges), tables.watch_test.begin());
  cache_.check_accesses(checked, false);
}

void Runner::set_hook(std::optional<Hook> hook) {
  hook_ = hook;
  cache_.set_hook(hook ? std::optional{hook->instruction} : std::nullopt);
}

Result<RunEnd> Runner::run(std::uint64_t tick_limit) {
  for (;;) {
    const GuestAddress ip = DREC_TRY(task().registers()).ip();
    if (cache_.has_breakpoint(ip)) return RunEnd{};
    const Translated* translated = DREC_TRY(cache_.translate(guest_, ip));
    grant_ticks(ip, tick_limit);
    const Pause pause = translated == nullptr ? Pause{Pause::Kind::kAtSpot, Spot::Kind::kAside}
                                              : DREC_TRY(execute(translated->code.start, nullptr));
    if (pause.kind == Pause::Kind::kBetweenInstructions) continue;
    if (pause.kind == Pause::Kind::kAtHookTrap) return RunEnd{Kind::kAtHookTrap};

    RunEnd end;
    if (pause.kind == Pause::Kind::kWatched) {
      end = DREC_TRY(finish_watched(*pause.translated));
    } else if (pause.spot == Spot::Kind::kOutOfTicks) {
      if (ticks_ >= tick_limit) return RunEnd{Kind::kOutOfTicks};
    } else if (pause.spot == Spot::Kind::kFilter) {
      return RunEnd{};
    } else if (pause.spot == Spot::Kind::kRewritten) {
      DREC_TRY(cache_.translate_anew(guest_, DREC_TRY(decode(pause.translated->original))));
    } else if (pause.spot == Spot::Kind::kEvent || pause.spot == Spot::Kind::kFault) {
      return stop_at_event();
    } else {
      end = DREC_TRY(step(tick_limit));
    }
    if (end.hit || end.kind != Kind::kAtInstruction) return end;
  }
}

// By their recent use, so that few rounds take the guest exactly to the limit.
void Runner::grant_ticks(GuestAddress ip, std::uint64_t tick_limit) {
  constexpr double kShareOfIdle = 1.0 / 256;
  constexpr std::uint64_t kMostAtOnce = std::uint64_t{1} << 40;
  TickCounters& left = state().ticks_left;
  for (std::size_t index = 0; index < left.size(); ++index) {
    const std::uint64_t used = granted_[index] - std::min(granted_[index], left[index]);
    recent_use_[index] = recent_use_[index] / 2 + static_cast<double>(used);
  }
  const double all_use = std::accumulate(recent_use_.begin(), recent_use_.end(), 0.0);
  const double idle = all_use * kShareOfIdle + 1;
  const std::uint64_t ticks = std::min(tick_limit - ticks_, kMostAtOnce);
  const double per_use = static_cast<double>(ticks - (ticks > 0 ? 1 : 0)) /
                         (all_use + idle * static_cast<double>(left.size()));
  std::ranges::transform(recent_use_, left.begin(), [&](double use) {
    return static_cast<std::uint64_t>((use + idle) * per_use);
  });
  left[counter_of(ip)] += ticks - sum_of(left);
  granted_ = left;
}

Result<Runner::Pause> Runner::execute(GuestAddress from, const Translated* stepped) {
  Registers registers = DREC_TRY(task().registers());
  registers.set_ip(from);
  task().set_registers(about_to_run(registers));
  state().fs_base = registers.fs_base;
  state().gs_base = registers.gs_base;
  for (;;) {
    const std::uint64_t allowed = sum_of(state().ticks_left);
    const Stop stop = DREC_TRY(space_.host.run_to_next_stop());
    space_.seat.note_stop();
    ticks_ += allowed - std::min(allowed, sum_of(state().ticks_left));
    const auto* signal = std::get_if<SignalArrived>(&stop);
    if (signal == nullptr || !is_fault(signal->info)) continue;
    if (const std::optional<Pause> pause = DREC_TRY(interpret(signal->info, stepped)))
      return *pause;
  }
}

Result<std::optional<Runner::Pause>> Runner::interpret(const siginfo_t& signal,
                                                       const Translated* stepped) {
  using Found = std::optional<Pause>;
  const Registers registers = DREC_TRY(task().registers());
  const bool is_watched = signal.si_signo == SIGTRAP && signal.si_code == TRAP_HWBKPT;
  const bool is_trap = signal.si_signo == SIGTRAP && signal.si_code == SI_KERNEL;
  const GuestAddress at = registers.ip() - (is_watched || is_trap ? 1 : 0);
  const Translated* translated = cache_.translation_at(at);
  const bool is_in_filter = translated != nullptr && translated->filter.contains(at);
  if (is_watched) {
    // A hook, a filter and the runtime read for drec, and a step works its hits out for itself.
    if (translated == nullptr || is_in_filter || is_in_runtime(translated->original) ||
        stepped != nullptr) {
      return Found{};
    }
    return Found{Pause{Pause::Kind::kWatched, {}, translated}};
  }
  if (is_trap) {
    if (stepped != nullptr && at == stepped->tail) return Found{Pause{Pause::Kind::kAtTail}};
    if (cache_.is_no_landing(at)) return Found{DREC_TRY(finish_computed_jump(registers))};
    if (hook_ && registers.ip() == hook_->trap) {
      leave_cache(registers, hook_->instruction);
      return Found{Pause{Pause::Kind::kAtHookTrap}};
    }
    std::optional<GuestAddress> next = cache_.target_of_exit(at);
    if (stepped == nullptr && translated != nullptr && at == translated->code.start &&
        cache_.has_breakpoint(translated->original)) {
      next = translated->original;
    }
    if (next) {
      leave_cache(registers, *next);
      return Found{Pause{}};
    }
  }
  if (translated == nullptr && !hook_) {
    return failure("the guest got {} at {:#x}, outside its translated code",
                   signal_name(signal.si_signo), at.value());
  }
  const Spot* const noted = cache_.spot_at(at);
  Spot spot = noted != nullptr ? *noted : Spot{};
  if (is_in_filter) spot = {at, Spot::Kind::kFilter, kBorrowedForLookup};  // Its faults too.
  leave_cache(registers, translated != nullptr ? translated->original : hook_->instruction,
              spot.borrowed);
  return Found{Pause{Pause::Kind::kAtSpot, spot.kind, translated}};
}

Result<Runner::Pause> Runner::finish_computed_jump(Registers registers) {
  const GuestAddress target{registers.rax};
  const Translated* jumper = cache_.translation_by_index(state().jumper);
  if (is_canonical(target.value()) || jumper == nullptr) {
    leave_cache(registers, target, kBorrowedForLookup);
    cache_.add_landing(target);
    return Pause{};
  }
  // The fault is the jump's own, as after a stack was smashed.
  const GuestInstruction jump = DREC_TRY(decode(jumper->original));
  registers.rsp -= jump.stack_change;
  ticks_ -= jump.ticks() ? 1 : 0;
  leave_cache(registers, jump.address, kBorrowedForLookup);
  return Pause{Pause::Kind::kAtSpot, Spot::Kind::kFault, jumper};
}

void Runner::leave_cache(Registers registers, GuestAddress ip, std::uint16_t borrowed) const {
  for (std::size_t number = 0; number < kGeneralRegisters.size(); ++number) {
    if ((borrowed >> number & 1) != 0) registers.*kGeneralRegisters[number] = state().saved[number];
  }
  registers.set_ip(ip);
  registers.rflags &= ~kResumeFlag;
  task().set_registers(about_to_run(registers));
}

// The hardware cannot watch for reads alone.
Result<RunEnd> Runner::finish_watched(const Translated& translated) {
  const unsigned hits = hardware_watchpoints_hit(task(), in_hardware_);
  const GuestInstruction instruction = DREC_TRY(decode(translated.original));
  const Registers registers = DREC_TRY(task().registers());
  const bool may_read = instruction.is_irregular ||
                        std::ranges::any_of(instruction.accesses(registers, 1), &Access::reads);
  RunEnd end = DREC_TRY(complete(instruction, translated, registers.ip()));
  for (std::size_t index = in_hardware_.size(); index-- > 0;) {
    const Watchpoint& watchpoint = (*watchpoints_)[index];
    if ((hits >> index & 1) != 0 && (may_read || watchpoint.kind != Watchpoint::Kind::kRead)) {
      end.hit = watchpoint;
    }
  }
  return end;
}

Result<RunEnd> Runner::complete(const GuestInstruction& instruction, const Translated& translated,
                                GuestAddress from) {
  if (from != translated.tail) {
    std::uint8_t& at_tail = *cache_.memory().at(translated.tail);
    const std::uint8_t replaced = std::exchange(at_tail, kTrapInstruction);
    const Result<Pause> pause = execute(from, &translated);
    at_tail = replaced;
    if (DREC_TRY(pause).kind != Pause::Kind::kAtTail) {
      return pause->spot == Spot::Kind::kAside ? step_aside(instruction) : stop_at_event();
    }
  }
  Registers registers = DREC_TRY(task().registers());
  if (instruction.flow == Flow::kComputed) {
    const bool faults = DREC_TRY(finish_computed_jump(registers)).kind == Pause::Kind::kAtSpot;
    return RunEnd{faults ? Kind::kAtEvent : Kind::kAtInstruction};
  }
  const bool jumps = instruction.flow == Flow::kJump ||
                     (instruction.flow == Flow::kBranch && take_branch(instruction, registers));
  leave_cache(registers, jumps ? instruction.target : instruction.end());
  return RunEnd{};
}

Result<RunEnd> Runner::step(std::uint64_t tick_limit, std::optional<std::uint64_t> rounds_left) {
  const Registers before = DREC_TRY(task().registers());
  const GuestInstruction instruction = DREC_TRY(decode(before.ip()));
  if (instruction.ticks() && ticks_ >= tick_limit) return RunEnd{Kind::kOutOfTicks};
  if (instruction.flow == Flow::kEvent) return RunEnd{Kind::kAtEvent};
  if (instruction.flow == Flow::kSystemCall) {
    CallSite site{before};
    site.registers.set_ip(instruction.end());
    return RunEnd{.kind = Kind::kAtEvent, .arrival = AtCall{site}};
  }

  const Watchpoints watchpoints = watchpoints_ ? Watchpoints{*watchpoints_} : Watchpoints{};
  const RemoteMemory& memory = space_.host.memory();
  const WatchedValues values{instruction.is_irregular ? watchpoints : Watchpoints{}, memory};
  const bool splits = instruction.is_repeated && rounds_left && before.rcx > *rounds_left;
  Registers registers = before;
  if (splits) registers.rcx -= *rounds_left;
  task().set_registers(registers);

  RunEnd end =
      DREC_TRY(instruction.flow == Flow::kAside ? step_aside(instruction)
                                                : step_translated(instruction, tick_limit));
  registers = DREC_TRY(task().registers());
  if (splits) {
    registers.rcx += *rounds_left;
    if (end.kind == Kind::kAtInstruction && !has_ended_early(instruction, registers)) {
      registers.set_ip(instruction.address);
      end.kind = Kind::kMidway;
    }
    task().set_registers(registers);
  }
  if (watchpoints.empty() || (end.kind == Kind::kAtEvent && !instruction.is_repeated)) return end;
  end.hit = first_hit(watchpoints, instruction.accesses(before, before.rcx - registers.rcx));
  if (!end.hit) end.hit = values.first_changed(memory);
  return end;
}

Result<RunEnd> Runner::step_translated(const GuestInstruction& instruction,
                                       std::uint64_t tick_limit) {
  const Translated* translated = DREC_TRY(cache_.translate_anew(guest_, instruction));
  cache_.swap_breakpoint(*translated);
  grant_ticks(instruction.address, tick_limit);
  Result<RunEnd> end = complete(instruction, *translated, translated->body);
  cache_.swap_breakpoint(*translated);
  return end;
}

Result<RunEnd> Runner::step_aside(const GuestInstruction& instruction) {
  if (instruction.stores_x87_pointer) DREC_TRY(restore_x87_pointer(task(), cache_));
  const Registers before = DREC_TRY(task().registers());
  task().set_registers(about_to_run(before));
  for (;;) {
    const Stop stop = DREC_TRY(space_.host.run_to_next_stop(Until::kEmulatedStep));
    const auto* signal = std::get_if<SignalArrived>(&stop);
    if (signal == nullptr && !std::holds_alternative<SyscallEntry>(stop)) continue;
    std::optional<Registers> after;
    if (signal != nullptr) {
      const Registers registers = DREC_TRY(task().registers());
      after = redirect_vsyscall(signal->info, registers);
      if (!after && !is_fault(signal->info)) continue;
      if (signal->info.si_signo == SIGTRAP && signal->info.si_code == TRAP_TRACE) after = registers;
    }
    leave_cache(after.value_or(before), after.value_or(before).ip());
    ticks_ += after ? 1 : 0;
    return RunEnd{after ? Kind::kAtInstruction : Kind::kAtEvent};
  }
}

// A call that the runtime gives up goes back to before its instruction.
Result<RunEnd> Runner::stop_at_event() {
  if (!is_in_runtime(DREC_TRY(task().registers()).ip())) return RunEnd{Kind::kAtEvent};
  const std::optional<Arrival> arrival = DREC_TRY(interpret_stop(space_.host, SyscallEntry{}));
  Registers registers = DREC_TRY(task().registers());
  registers.rcx = state().site_rcx;
  registers.r11 = state().site_r11;
  leave_cache(registers, registers.ip() - kCallInstructionSize);
  return RunEnd{.kind = Kind::kAtEvent, .arrival = arrival};
}

}  // namespace drec
