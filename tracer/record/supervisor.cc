#include "tracer/record/supervisor.h"

#include <algorithm>

#include "base/error.h"
#include "base/overloaded.h"
#include "tracer/control/pending_signals.h"
#include "tracer/record/interruptions/killed_call.h"
#include "tracer/record/program_start.h"
#include "tracer/record/signals/signal_delivery.h"
#include "tracer/record/signals/signal_hold.h"
#include "tracer/record/signals/signal_stop.h"
#include "tracer/record/supervised_call.h"

namespace drec {
namespace {

using Clock = Ticker::Clock;

// A task that sleeps where only SIGKILL reaches it never stops to be ended in good order.
constexpr std::chrono::seconds kPatienceAtTimeout{2};

Until next_stop_for(const RecordedTask& task) {
  const bool is_stepping = task.held && task.held->approach.is_stepping();
  return std::visit(Overloaded{
                        [&](const InGuest&) { return is_stepping ? Until::kStep : Until::kSignal; },
                        [](const InCall&) { return Until::kSyscall; },
                        [](const EnteringHandler&) { return Until::kStep; },
                        [](const Execing&) { return Until::kSyscall; },
                        [](const Ended&) { return Until::kSignal; },
                    },
                    task.activity);
}

bool is_exiting(const RecordedTask& task) {
  const auto* call = std::get_if<InCall>(&task.activity);
  return call != nullptr && call->row->handling == Handling::kExit;
}

bool is_being_ended(const RecordedTask& task) {
  return task.held && task.held->info.si_signo == SIGKILL;
}

bool can_take_signal(const RecordedTask& task) {
  return std::holds_alternative<InGuest>(task.activity) ||
         std::holds_alternative<InCall>(task.activity);
}

}  // namespace

Supervisor::Supervisor(LogWriter& log, const RecordOptions& options, const Child& child)
    : recorder_(log, options, child.pid()), child_(child) {
  constexpr std::chrono::years kForever{100};  // Anything longer would overflow the clock.
  if (options.timeout && *options.timeout < kForever) deadline_ = Clock::now() + *options.timeout;
}

Ending Supervisor::run(StoppedTask first) {
  const Result<Ending> ending = supervise(std::move(first));
  recorder_.files.warn_about_outside_changes();
  if (ending) return *ending;
  child_.kill();
  return {Ending::Kind::kAborted, 0, ending.error().message};
}

Result<Ending> Supervisor::supervise(StoppedTask first) {
  tasks_.emplace(first.tid(), RecordedTask{first.tid(), Execing{}, {}, SignalActions::inherited()});
  const auto ticker =
      DREC_TRY(Ticker::start(Clock::now() + CoreSharing::kTick, [this] { return tick(); }));
  recorder_.cores.share();  // Starting a program is nothing but stops.
  advance({std::move(first), SyscallExit{}});
  for (;;) {
    DREC_TRY(alarm_.set(keep_deadlines()));
    TaskChange change = DREC_TRY(Waiter::wait_for_any());
    if (alarm_.absorb(change)) continue;
    if (const auto* death = std::get_if<TaskDied>(&change)) return handle_death(*death);
    advance(std::get<TaskStopped>(std::move(change)));
  }
}

Clock::time_point Supervisor::keep_deadlines() {
  const auto has_passed = [](Clock::time_point when) {
    return when != Alarm::kNever && when <= Clock::now();
  };
  const bool times_out_now = !timed_out_ && has_passed(deadline_);
  if (times_out_now) {
    timed_out_ = true;
    deadline_ = Clock::now() + kPatienceAtTimeout;
  } else if (has_passed(deadline_)) {
    child_.kill();
    deadline_ = Alarm::kNever;
  }
  Clock::time_point next = deadline_;
  for (auto& [tid, task] : tasks_) {
    const Clock::time_point due = end_of_hold(task).value_or(Alarm::kNever);
    if (!times_out_now && !has_passed(due)) {
      next = std::min(next, due);
    } else if (!std::exchange(task.interrupted, true) || times_out_now) {
      RunningTask{tid}.interrupt();
    }
  }
  return next;
}

void Supervisor::advance(TaskStopped stopped) {
  RecordedTask& task = tasks_.at(stopped.task.tid());
  const Result<> handled = std::holds_alternative<Exiting>(stopped.stop)
                               ? let_die(task, stopped.task)
                               : handle_and_resume(task, stopped.task, stopped.stop);
  // Any step can fail because the task was killed meanwhile. Its death is then the news.
  if (handled || stopped.task.was_killed()) return;
  abort_reason_ = handled.error();
  child_.kill();
}

Result<> Supervisor::handle_and_resume(RecordedTask& task, StoppedTask& stopped, const Stop& stop) {
  const auto* group = std::get_if<GroupStop>(&stop);
  if (group != nullptr && !timed_out_) {
    // If it was interrupted, it may only be telling of the same stop again.
    const bool is_news = !std::exchange(task.stopped_by_signal, true);
    if (is_news && recorder_.on_stop) recorder_.on_stop(group->signal);
    DREC_TRY(std::move(stopped).resume(Until::kContinued));
    return {};
  }
  task.interrupted = false;
  task.stopped_by_signal = false;
  if ((group != nullptr || std::holds_alternative<Interrupted>(stop)) &&
      DREC_TRY(has_trap_pending(stopped))) {
    DREC_TRY(std::move(stopped).resume(next_stop_for(task)));
    return {};
  }
  int signal = DREC_TRY(handle_stop(task, stopped, stop));
  // At the first stop there is, since the interruption may have made a call fail.
  if (timed_out_ && signal == 0 && !is_being_ended(task) && can_take_signal(task)) {
    StoppedGuest guest{recorder_, task, *task.space, stopped};
    siginfo_t end{};
    end.si_signo = SIGKILL;
    signal = DREC_TRY(deliver_sent_signal(guest, end));
  }
  if (signal == SIGKILL) {
    child_.kill();
    return {};
  }
  DREC_TRY(std::move(stopped).resume(next_stop_for(task), signal));
  return {};
}

Result<int> Supervisor::handle_stop(RecordedTask& task, StoppedTask& stopped, const Stop& stop) {
  if (std::holds_alternative<Execing>(task.activity)) {
    if (std::holds_alternative<SyscallExit>(stop)) DREC_TRY(enter_program(task, stopped));
    return 0;
  }
  StoppedGuest guest{recorder_, task, *task.space, stopped};
  const auto no_signal = [](const Result<>& handled) -> Result<int> {
    DREC_TRY(handled);
    return 0;
  };
  const auto interrupted = [&]() -> Result<int> {
    if (task.held) return task.held->approach.is_stepping() ? 0 : continue_hold(guest);
    DREC_TRY(end_respite(guest));
    return no_signal(outlast_interruption(guest));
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
          [&](const Execed&) { return no_signal(handle_exec(task)); },
          [&](const Interrupted&) { return interrupted(); },
          [&](const GroupStop&) { return interrupted(); },
          [&](const Exiting&) { return no_signal({}); },
      },
      stop);
}

Result<> Supervisor::let_die(RecordedTask& task, StoppedTask& stopped) {
  if (task.space && !abort_reason_ && can_take_signal(task)) {
    StoppedGuest guest{recorder_, task, *task.space, stopped};
    // The record comes first. What follows it may need a task that can still run.
    static_cast<void>(log_call_cut_by_kill(guest));
  }
  DREC_TRY(std::move(stopped).resume(Until::kSignal));
  return {};
}

Result<> Supervisor::handle_exec(RecordedTask& task) {
  DREC_TRY(log_final_call(task));
  task.space->log(item::LeaveByExec{});
  task.activity = Execing{};
  return {};
}

Result<> Supervisor::enter_program(RecordedTask& task, StoppedTask& stopped) {
  std::shared_ptr<AddressSpace> space = DREC_TRY(start_program(recorder_, task, stopped));
  if (task.space) events_ += task.space->stream.events();
  const std::lock_guard lock{spaces_mutex_};
  task.space = std::move(space);
  task.activity = InGuest{};
  return {};
}

Result<Ending> Supervisor::handle_death(const TaskDied& death) {
  RecordedTask& task = tasks_.at(death.tid);
  const bool by_sigkill = death.killed && death.code == SIGKILL;
  if (by_sigkill && !abort_reason_) abort_reason_ = recorder_.log.failure();

  if (task.space) {
    task.space->stream.collect();
    if (is_exiting(task) && !death.killed) DREC_TRY(log_final_call(task));
    // A task that dies while it starts a program has no stream to put its exit in.
    if (!(by_sigkill && abort_reason_) && !std::holds_alternative<Execing>(task.activity)) {
      task.space->stream.append_exit({death.killed, death.code});
    }
    events_ += task.space->stream.events();
  }
  if (abort_reason_) return *abort_reason_;
  if (by_sigkill && timed_out_) return Ending{Ending::Kind::kTimedOut};
  return Ending{death.killed ? Ending::Kind::kKilled : Ending::Kind::kExited, death.code};
}

Clock::time_point Supervisor::tick() {
  recorder_.cores.tick();
  const std::lock_guard lock{spaces_mutex_};
  for (auto& [tid, task] : tasks_) {
    if (task.space) task.space->tick();
  }
  return Clock::now() + CoreSharing::kTick;
}

}  // namespace drec
