#include "tracer/record/signals/signal_stop.h"

#include <sys/syscall.h>

#include "base/error.h"
#include "tracer/control/injector.h"
#include "tracer/control/x86_64/call_filter.h"
#include "tracer/control/x86_64/event_hashes.h"
#include "tracer/control/x86_64/traps.h"
#include "tracer/record/domains/preemption.h"
#include "tracer/record/execution_hashes.h"
#include "tracer/record/perturb/breakpoint_stops.h"
#include "tracer/record/signals/signal_delivery.h"
#include "tracer/record/signals/signal_hold.h"
#include "tracer/record/steady/x86_64/steady_instructions.h"
#include "tracer/record/supervised_call.h"
#include "tracer/record/x86_64/virtual_cpu.h"

namespace drec {
namespace {

// To force a signal that is blocked or ignored, the kernel unblocks it and resets its handler.
// If one of that number was pending, it also delivers that one in place of the trap's.
struct Trap {
  const siginfo_t& info;
  bool took_pending_signal = false;
};

std::optional<Trap> as_trap(const StoppedGuest& guest, const siginfo_t& info,
                            const Registers& registers) {
  // With no instruction run since a call, it was the call that raised the signal, whatever its
  // code.
  if (!std::holds_alternative<InGuest>(guest.task.activity) || !has_run_since_resumed(registers) ||
      has_just_left_gate(registers)) {
    return std::nullopt;
  }
  if (is_call_trap(info) || is_fault(info)) return Trap{info};
  if ((guest.blocked_signals() & signal_bit(info.si_signo)) != 0) return Trap{info, true};
  return std::nullopt;
}

// Makes it as if the trap had never happened.
Result<> undo(StoppedGuest& guest, const Trap& trap) {
  const int number = trap.info.si_signo;
  const SignalAction& action = guest.task.signal_actions->of(number);
  const bool blocked = (guest.blocked_signals() & signal_bit(number)) != 0;
  if (blocked) DREC_TRY(guest.stopped.set_blocked_signals(mask_with_hold(guest)));

  const GuestRuntime& runtime = guest.space.runtime;
  if (action.handler == SignalAction::kIgnore ||
      (blocked && action.handler != SignalAction::kDefault)) {
    DREC_TRY(Injector{guest.stopped}.require("restore a signal's handler", SYS_rt_sigaction, number,
                                             runtime.place_in_scratch(bytes_of(action)), 0,
                                             sizeof(SignalSet)));
  }
  return trap.took_pending_signal ? put_signal_back(guest, trap.info) : Result<>{};
}

bool is_own_step(const RecordedTask& task, const Trap& trap) {
  return trap.info.si_signo == SIGTRAP && task.is_to_step();
}

// If the fault's handler blocks the held signal, that would go back to the end of its queue.
bool must_precede_fault(const RecordedTask& task, int fault) {
  if (!task.held || (fault != SIGSEGV && fault != SIGBUS && fault != SIGILL)) return false;
  const int held = task.held->info.si_signo;
  return held >= SignalActions::kFirstQueuedSignal &&
         (task.signal_actions->of(fault).mask & signal_bit(held)) != 0;
}

// A held signal is older than the call, so it comes first.
Result<int> release_before(StoppedGuest& guest, const CallInRuntime& call) {
  DREC_TRY(take_over_at_signal(guest, call));
  return release_at_event(guest);
}

Result<int> handle_call_trap(StoppedGuest& guest, const Trap& trap, const Registers& registers) {
  if (const auto redirected = redirect_vsyscall(trap.info, registers)) {
    guest.stopped.set_registers(*redirected);
    return 0;
  }
  const bool legacy = trap.took_pending_signal ? made_legacy_call(guest.space.memory, registers)
                                               : is_legacy_call_trap(trap.info);
  const CallSite site = call_site_at_stop(registers, legacy);
  if (guest.task.held) return release_before(guest, {site, std::nullopt});
  DREC_TRY(start_call(guest, site));
  return 0;
}

void record_instruction(StoppedGuest& guest, TrappedInstruction trapped,
                        const Registers& registers) {
  item::Instruction& instruction = trapped.event;
  using Kind = item::Instruction::Kind;
  // These two tell the core, which must be one that the guest may run on.
  if ((instruction.kind == Kind::kRdtscp || instruction.kind == Kind::kCpuid) &&
      (guest.recorder.guests_set_affinity || guest.space.pinned_core)) {
    guest.recorder.cores.share(guest.task.tid, guest.space.domain.get());
  }
  const bool is_made_up = guest.task.steady && instruction.reads_counter();
  if (!is_made_up) execute_for_guest(instruction, guest.recorder.cpu);
  if (guest.task.steady) steady_instruction(guest, instruction);
  guest.space.stream.append_event(instruction, hash_instruction(instruction, registers));
  log_execution_hashes(guest.space, registers);
  guest.stopped.set_registers(after_instruction(registers, trapped));
}

}  // namespace

Result<int> handle_signal_stop(StoppedGuest& guest, const siginfo_t& info) {
  if (std::holds_alternative<EnteringHandler>(guest.task.activity)) {
    return finish_handler_entry(guest, info);
  }
  const Registers registers = DREC_TRY(guest.stopped.registers());
  const std::optional<Trap> trap = as_trap(guest, info, registers);
  if (!trap) return deliver_sent_signal(guest, info);

  if (has_hit_breakpoint(guest, info, registers)) {
    DREC_TRY(undo(guest, *trap));
    return handle_breakpoint(guest);
  }
  if (is_own_step(guest.task, *trap)) {
    DREC_TRY(undo(guest, *trap));
    guest.task.passing_breakpoint.reset();
    if (!guest.task.is_stepping()) return 0;
    if (guest.task.held) return continue_hold(guest);
    DREC_TRY(preempt(guest));
    return 0;
  }
  if (const std::optional<CallInRuntime> call = guest.space.runtime.find_call(registers)) {
    DREC_TRY(undo(guest, *trap));
    if (guest.task.held) return release_before(guest, *call);
    DREC_TRY(take_over_call(guest, *call));
    return 0;
  }
  if (info.si_signo == SIGSYS) {
    DREC_TRY(undo(guest, *trap));
    return handle_call_trap(guest, *trap, registers);
  }
  if (is_protection_fault(info) || (info.si_signo == SIGSEGV && trap->took_pending_signal)) {
    if (const auto instruction = trapped_instruction(guest.space.memory, registers)) {
      DREC_TRY(undo(guest, *trap));
      record_instruction(guest, *instruction, registers);
      return release_at_event(guest);
    }
  }
  if (must_precede_fault(guest.task, info.si_signo)) {
    DREC_TRY(undo(guest, *trap));
    return release_at_position(guest);  // The fault comes again once the handler has returned.
  }
  return deliver_fault(guest, info);
}

}  // namespace drec
