#include "tracer/record/signals/signal_delivery.h"

#include <sys/syscall.h>

#include "base/error.h"
#include "base/text.h"
#include "tracer/control/injector.h"
#include "tracer/control/x86_64/event_hashes.h"
#include "tracer/control/x86_64/xsave.h"
#include "tracer/record/execution_hashes.h"
#include "tracer/record/signals/signal_hold.h"
#include "tracer/record/steady/unfixed_sources.h"
#include "tracer/record/supervised_call.h"
#include "tracer/record/x86_64/signal_frame.h"

namespace drec {
namespace {

using Origin = item::Signal::Origin;

Result<int> end_by(StoppedGuest& guest, int signal) {
  DREC_TRY(guest.space.log_digest(guest.stopped));
  guest.task.activity = Ended{};
  return signal;
}

// The task stands where a replay can find it again.
Result<int> deliver(StoppedGuest& guest, const siginfo_t& info, Origin origin) {
  const int number = info.si_signo;
  const Registers registers = DREC_TRY(guest.stopped.registers());
  if (number == SIGKILL) {  // It shows only in the exit.
    log_execution_hashes(guest.space, registers);
    return end_by(guest, number);
  }
  if (guest.task.steady && origin == Origin::kSent) note_signal(guest, info);
  const ExtendedRegisters extended = DREC_TRY(read_extended_registers(guest.stopped));
  const GuestAddress address = origin == Origin::kFault ? fault_address(info) : GuestAddress{};
  guest.space.stream.append_event(item::Signal{origin, number, info.si_code, address},
                                  hash_signal(number, registers, extended));
  log_execution_hashes(guest.space, registers);
  if (guest.task.signal_actions->effect_of(number) != SignalEffect::kRunsHandler) {
    return end_by(guest, number);
  }
  guest.task.activity = EnteringHandler{number, registers};
  return number;
}

// Otherwise the next signal is pending before the task has run one instruction.
Result<> shelter_from_ignored_storm(StoppedGuest& guest, const std::optional<CallInRuntime>& call) {
  RecordedTask& task = guest.task;
  if (task.storm.raging() != 0 && !task.held && call && !call->result) {
    DREC_TRY(take_over_call(guest, *call));
  }
  const auto* in_call = std::get_if<InCall>(&task.activity);
  if (in_call != nullptr && in_call->interruption) return {};  // It goes on with them blocked.
  if (DREC_TRY(offer_respite(guest))) task.storm.note_respite();
  return {};
}

}  // namespace

Result<int> deliver_fault(StoppedGuest& guest, const siginfo_t& info) {
  // The kernel does not let a fault be blocked or ignored.
  SignalActions& actions = *guest.task.signal_actions;
  if ((guest.blocked_signals() & signal_bit(info.si_signo)) != 0 ||
      actions.effect_of(info.si_signo) == SignalEffect::kNone) {
    actions.set(info.si_signo, {});
  }
  // The frame is to hold the guest's own mask. A held signal follows at the handler's entry.
  DREC_TRY(end_respite(guest));
  if (guest.task.held) DREC_TRY(guest.stopped.set_blocked_signals(guest.blocked_signals()));
  return deliver(guest, info, Origin::kFault);
}

Result<int> deliver_sent_signal(StoppedGuest& guest, const siginfo_t& info) {
  RecordedTask& task = guest.task;
  const int number = info.si_signo;
  const SignalEffect effect = task.signal_actions->effect_of(number);
  const Registers registers = DREC_TRY(guest.stopped.registers());
  const bool in_guest = std::holds_alternative<InGuest>(task.activity);
  const std::optional<CallInRuntime> call =
      in_guest ? guest.space.runtime.find_call(registers) : std::nullopt;
  const bool computing = in_guest && !call && has_run_since_resumed(registers);
  DREC_TRY(end_respite(guest));
  task.storm.note_signal(task.process->pid, info, effect, has_run_since_resumed(registers));

  if (effect == SignalEffect::kNone || effect == SignalEffect::kStops) {
    DREC_TRY(outlast_unseen_signal(guest, effect, call));
    if (effect == SignalEffect::kStops) return number;
    DREC_TRY(shelter_from_ignored_storm(guest, call));
    return 0;
  }
  if (computing || (task.held && number != SIGKILL)) return hold_signal(guest, info);
  if (call) DREC_TRY(take_over_at_signal(guest, *call));
  return deliver_at_event(guest, info);
}

Result<int> deliver_at_event(StoppedGuest& guest, const siginfo_t& info) {
  if (std::holds_alternative<InCall>(guest.task.activity)) DREC_TRY(interrupt_call(guest));
  return deliver(guest, info, Origin::kSent);
}

Result<int> deliver_forced_signal(StoppedGuest& guest) {
  const ForcedSignal forced = *std::exchange(guest.task.forced_signal, std::nullopt);
  const int number = forced.info.si_signo;
  if (number == SIGKILL) return end_by(guest, number);
  DREC_TRY(end_respite(guest));
  SignalActions& actions = *guest.task.signal_actions;
  if (forced.is_fatal || (guest.blocked_signals() & signal_bit(number)) != 0 ||
      actions.effect_of(number) == SignalEffect::kNone) {
    actions.set(number, {});
    DREC_TRY(Injector{guest.stopped}.require(
        "reset a signal's handler", SYS_rt_sigaction, number,
        guest.space.runtime.place_in_scratch(bytes_of(actions.of(number))), 0, sizeof(SignalSet)));
    DREC_TRY(guest.stopped.set_blocked_signals(guest.blocked_signals() &= ~signal_bit(number)));
  }
  DREC_TRY(Injector{guest.stopped}.stop_for_signal(forced.info));
  return deliver(guest, forced.info, Origin::kSent);
}

Result<> put_signal_back(StoppedGuest& guest, const siginfo_t& info) {
  DREC_TRY(Injector{guest.stopped}.require("queue a signal again", SYS_rt_tgsigqueueinfo,
                                           guest.task.process->pid, guest.task.tid, info.si_signo,
                                           guest.space.runtime.place_in_scratch(bytes_of(info))));
  return {};
}

Result<int> finish_handler_entry(StoppedGuest& guest, const siginfo_t& info) {
  const auto entering = std::get<EnteringHandler>(std::exchange(guest.task.activity, InGuest{}));
  const Registers registers = DREC_TRY(guest.stopped.registers());
  SignalActions& actions = *guest.task.signal_actions;
  actions.follow_handler_entry(entering.signal);

  if (is_handler_entry(info)) {
    DREC_TRY(hide_step_in_frame(guest.space.memory, registers, entering.interrupted));
    guest.space.log_memory(frame_at_handler_entry(guest.space.memory, registers));
    DREC_TRY(log_new_context(guest, registers));
    DREC_TRY(offer_respite(guest));
    return release_at_event(guest);
  }

  // The frame did not fit on the stack. The kernel raises SIGSEGV, and has left part of a frame.
  if (info.si_signo != SIGSEGV) {
    return failure("the guest's handler for {} did not start", signal_name(entering.signal));
  }
  for (const Range& page : pages_of_unfinished_frame(entering.interrupted.sp())) {
    guest.space.log_memory(page);
  }
  if (entering.signal == SIGSEGV || (guest.blocked_signals() & signal_bit(SIGSEGV)) != 0 ||
      actions.effect_of(SIGSEGV) == SignalEffect::kNone) {
    actions.set(SIGSEGV, {});
  }
  DREC_TRY(log_new_context(guest, registers));
  return deliver(guest, info, Origin::kSent);
}

Result<> finish_handler_return(StoppedGuest& guest, const Registers& registers) {
  // The log lacks the x87 pointers, so the guest must not get them back either.
  const ExtendedRegisters extended = DREC_TRY(read_extended_registers(guest.stopped));
  if (!extended.components.empty() && extended.components.front().index == 0) {
    DREC_TRY(write_extended_registers(guest.stopped, extended));
  }
  DREC_TRY(log_new_context(guest, registers));
  if (DREC_TRY(offer_respite(guest))) guest.task.storm.note_respite();
  return {};
}

Result<> log_new_context(StoppedGuest& guest, const Registers& registers) {
  guest.stopped.set_registers(about_to_run(registers));
  guest.blocked_signals() = DREC_TRY(guest.stopped.blocked_signals());
  guest.space.log(item::SetRegisters{registers, DREC_TRY(read_extended_registers(guest.stopped))});
  return {};
}

}  // namespace drec
