#include "tracer/record/stop_handling.h"

#include "base/error.h"
#include "base/overloaded.h"
#include "base/x86_64/own_traps.h"
#include "tracer/control/pending_signals.h"
#include "tracer/record/chaos/chaos.h"
#include "tracer/record/chaos/pause_start.h"
#include "tracer/record/domains/output_access.h"
#include "tracer/record/domains/preemption.h"
#include "tracer/record/domains/priority_futexes.h"
#include "tracer/record/domains/turns.h"
#include "tracer/record/perturb/breakpoint_stops.h"
#include "tracer/record/program_start.h"
#include "tracer/record/signals/signal_delivery.h"
#include "tracer/record/signals/signal_hold.h"
#include "tracer/record/signals/signal_stop.h"
#include "tracer/record/supervised_call.h"
#include "tracer/record/tasks/births.h"

namespace drec {
namespace {

Until next_stop_for(const RecordedTask& task) {
  return std::visit(
      Overloaded{
          [&](const InGuest&) { return task.is_to_step() ? Until::kStep : Until::kSignal; },
          [](const InCall&) { return Until::kSyscall; },
          [](const EnteringHandler&) { return Until::kStep; },
          [](const Starting&) { return Until::kSyscall; },
          [](const Ended&) { return Until::kSignal; },
          [](const Gone&) { return Until::kSignal; },
      },
      task.activity);
}

bool is_being_ended(const RecordedTask& task) {
  return task.held && task.held->info.si_signo == SIGKILL;
}

// False if the task must first run on: to where it can give the turn up, or out of the runtime,
// which may have the output to itself.
Result<bool> obey_job_control(StoppedGuest& guest, int signal) {
  RecordedTask& task = guest.task;
  const bool is_in_call = std::holds_alternative<InCall>(task.activity);
  const bool is_in_runtime =
      !is_in_call && guest.space.runtime.find_call(DREC_TRY(guest.stopped.registers()));
  const bool can_spare_turn = is_in_call || DREC_TRY(is_at_rest(guest));
  if (!can_spare_turn && (is_in_runtime || must_yield(*guest.space.domain)) &&
      task.can_take_signal()) {
    task.owes_group_stop = true;
    return false;
  }
  release_output(guest.recorder, task);
  // If it was interrupted, it may only be telling of the same stop again.
  const bool is_news = !std::exchange(task.process->is_stopped, true);
  if (is_news && task.process->pid == guest.recorder.first_process && guest.recorder.on_stop) {
    OwnTraps::lift();
    guest.recorder.on_stop(signal);
  }
  if (can_spare_turn) task.idle_from = Domain::Clock::now();
  DREC_TRY(std::move(guest.stopped).resume(Until::kContinued));
  return true;
}

Result<int> handle_interruption(StoppedGuest& guest) {
  RecordedTask& task = guest.task;
  if (task.is_stepping()) return 0;
  if (task.held) return continue_hold(guest);
  DREC_TRY(end_respite(guest));
  DREC_TRY(outlast_interruption(guest));
  if (task.preemption || task.owes_group_stop || must_yield(*guest.space.domain)) {
    DREC_TRY(preempt(guest));
  }
  return 0;
}

// Returns the signal to resume the task with, or 0.
Result<int> handle_stop(StoppedGuest& guest, const Stop& stop) {
  const auto no_signal = [](const Result<>& handled) -> Result<int> {
    DREC_TRY(handled);
    return 0;
  };
  return std::visit(
      Overloaded{
          // The call runs with the signals pending, as if they had come just after its start.
          [&](const SyscallEntry&) -> Result<int> {
            DREC_TRY(end_respite(guest));
            return no_signal(handle_call_entry(guest));
          },
          [&](const SyscallExit& exit) { return no_signal(handle_call_exit(guest, exit.result)); },
          [&](const SignalArrived& arrived) { return handle_signal_stop(guest, arrived.info); },
          [&](const Cloned& cloned) { return no_signal(adopt_child(guest, cloned.child)); },
          [&](const Interrupted&) { return handle_interruption(guest); },
          [&](const GroupStop&) { return handle_interruption(guest); },
          // These two end the task's time in its address space, which the supervisor sees to.
          [&](const Execed&) { return no_signal({}); },
          [&](const Exiting&) { return no_signal({}); },
      },
      stop);
}

// Generated code may run cpuid unseen. See new_code.h.
void keep_pinned(StoppedGuest& guest) {
  std::optional<std::uint32_t>& pinned = guest.space.pinned_core;
  if (!pinned) return;
  const std::uint32_t core = guest.recorder.cores.pin(guest.task.tid, pinned);
  if (std::exchange(pinned, core) != core) guest.space.log(item::PinToCore{core});
}

Result<> resume_or_yield(StoppedGuest& guest, int signal) {
  RecordedTask& task = guest.task;
  Domain& domain = *guest.space.domain;
  const auto* call = std::get_if<InCall>(&task.activity);
  const bool gives_way = task.chaos && DREC_TRY(steer(guest, signal));
  const bool at_rest = signal == 0 && DREC_TRY(is_at_rest(guest));
  if (at_rest || task.held || !std::holds_alternative<InGuest>(task.activity))
    task.preemption.reset();
  if ((at_rest || call != nullptr) && std::exchange(task.owes_group_stop, false)) task.interrupt();

  if (at_rest && (gives_way || must_yield(domain))) {
    DREC_TRY(end_respite(guest));
    end_turn(guest.recorder, domain);
    wait_for_turn(guest.recorder, task, {std::move(guest.stopped)});
    return {};
  }
  if (at_rest) keep_pinned(guest);
  // A call about affinity must find the guest's own.
  if (call == nullptr || call->row->handling != Handling::kAffinity) {
    guest.recorder.cores.note_stop(task.tid, &domain);
  }
  OwnTraps::note_stop(guest.space.cpuid_faulting);
  // Resuming would take it past its Exiting stop, and others would see it die at any moment.
  if (is_shared(domain) && guest.stopped.was_killed()) return {};
  DREC_TRY(prepare_to_pass_breakpoint(guest, signal));
  DREC_TRY(std::move(guest.stopped).resume(next_stop_for(task), signal));
  task.may_own_runtime_frame = true;

  if (!task.idle_from) return {};
  guest.recorder.unsettled.push_back(domain.shared_from_this());
  if (call != nullptr && call->row->handling == Handling::kPriorityFutex) {
    log_call_entry(task);
    settle_priority_futexes(guest.recorder, guest.space);
  }
  return {};
}

bool is_interruption(const Stop& stop) {
  return std::holds_alternative<GroupStop>(stop) || std::holds_alternative<Interrupted>(stop);
}

}  // namespace

Result<> go_on(Recorder& recorder, RecordedTask& task, StoppedTask& stopped,
               const std::optional<Stop>& stop) {
  task.idle_from.reset();
  if (task.tid == task.process->pid && task.process->threads.size() > 1)
    stopped.note_that_it_leads_threads();
  const bool is_starting = std::holds_alternative<Starting>(task.activity);
  if (is_starting) {
    if (!std::holds_alternative<SyscallExit>(stop.value_or(Execed{}))) {
      DREC_TRY(std::move(stopped).resume(Until::kSyscall));
      return {};
    }
    DREC_TRY(start_program(recorder, task, stopped));
  }

  StoppedGuest guest{recorder, task, *task.space, stopped};
  DREC_TRY(guest.space.breakpoints.put_back());
  if (task.chaos) complete_torn_store(guest);
  int signal = 0;
  if (stop) task.note_stop(*stop);
  if (stop) {
    task.may_own_runtime_frame = std::holds_alternative<InGuest>(task.activity) &&
                                 guest.space.runtime.find_call(DREC_TRY(stopped.registers()));
  }
  if (stop && !is_starting) {
    const auto* group = std::get_if<GroupStop>(&*stop);
    if (group != nullptr && !recorder.is_closing &&
        DREC_TRY(obey_job_control(guest, group->signal))) {
      recorder.unsettled.push_back(guest.space.domain);
      return {};
    }
    if (std::holds_alternative<Interrupted>(*stop)) task.process->is_stopped = false;
    if (is_interruption(*stop) && has_run_since_resumed(DREC_TRY(stopped.registers())) &&
        DREC_TRY(has_trap_pending(stopped))) {
      DREC_TRY(std::move(stopped).resume(next_stop_for(task)));
      return {};
    }
    signal = DREC_TRY(handle_stop(guest, *stop));
    if (task.forced_signal && signal == 0) signal = DREC_TRY(deliver_forced_signal(guest));
  }

  // At the first stop there is, since the interruption may have made a call fail.
  if (recorder.is_closing && signal == 0 && !is_being_ended(task) && task.can_take_signal()) {
    task.idle_from.reset();
    siginfo_t end{};
    end.si_signo = SIGKILL;
    signal = DREC_TRY(deliver_sent_signal(guest, end));
  }
  if (signal != SIGKILL) return resume_or_yield(guest, signal);
  kill(raw(task.process->pid), SIGKILL);
  return {};
}

}  // namespace drec
