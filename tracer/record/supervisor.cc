#include "tracer/record/supervisor.h"

#include <algorithm>

#include "base/error.h"
#include "base/overloaded.h"
#include "tracer/record/program_start.h"
#include "tracer/record/signal_stop.h"
#include "tracer/record/supervised_call.h"

namespace drec {
namespace {

using Clock = Ticker::Clock;

Until next_stop_for(const Activity& activity) {
  return std::visit(Overloaded{
                        [](const InGuest&) { return Until::kSignal; },
                        [](const InCall&) { return Until::kSyscall; },
                        [](const EnteringHandler&) { return Until::kStep; },
                        [](const Execing&) { return Until::kSyscall; },
                    },
                    activity);
}

bool is_exiting(const RecordedTask& task) {
  const auto* call = std::get_if<InCall>(&task.activity);
  return call != nullptr && call->row->handling == Handling::kExit;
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
  const auto ticker = DREC_TRY(Ticker::start(next_tick(), [this] { return tick(); }));
  recorder_.cores.share();  // Starting a program is nothing but stops.
  advance({std::move(first), SyscallExit{}});
  for (;;) {
    TaskChange change = DREC_TRY(Waiter::wait_for_any());
    if (const auto* death = std::get_if<TaskDied>(&change)) return handle_death(*death);
    advance(std::get<TaskStopped>(std::move(change)));
  }
}

void Supervisor::advance(TaskStopped stopped) {
  const Result<> handled = handle_stop(tasks_.at(stopped.task.tid()), stopped.task, stopped.stop);
  // Any step can fail because the task was killed meanwhile. Its death is then the news.
  if (handled || stopped.task.was_killed()) return;
  abort_reason_ = handled.error();
  child_.kill();
}

Result<> Supervisor::handle_stop(RecordedTask& task, StoppedTask& stopped, const Stop& stop) {
  const auto guest = [&] { return StoppedGuest{recorder_, task, *task.space, stopped}; };
  const auto resume = [&](Until until, int signal = 0) -> Result<> {
    DREC_TRY(std::move(stopped).resume(until, signal));
    return {};
  };
  const auto go_on = [&](int signal = 0) { return resume(next_stop_for(task.activity), signal); };

  return std::visit(Overloaded{
                        [&](const SyscallEntry&) { return go_on(); },
                        [&](const SyscallExit& exit) -> Result<> {
                          if (std::holds_alternative<Execing>(task.activity)) {
                            DREC_TRY(enter_program(task, stopped));
                          } else {
                            StoppedGuest in_call = guest();
                            DREC_TRY(handle_call_exit(in_call, exit.result));
                          }
                          return go_on();
                        },
                        [&](const SignalArrived& arrived) -> Result<> {
                          StoppedGuest signalled = guest();
                          return go_on(DREC_TRY(handle_signal_stop(signalled, arrived.info)));
                        },
                        [&](const Execed&) -> Result<> {
                          DREC_TRY(handle_exec(task));
                          return go_on();
                        },
                        [&](const GroupStop&) { return resume(Until::kContinued); },
                        [&](const Continued&) { return go_on(); },
                    },
                    stop);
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
  const bool ended_by_drec = by_sigkill && (abort_reason_ || timed_out_);

  if (task.space) {
    task.space->stream.collect();
    if (is_exiting(task) && !death.killed) DREC_TRY(log_final_call(task));
    // A task that dies while it starts a program has no stream to put its exit in.
    if (!ended_by_drec && !std::holds_alternative<Execing>(task.activity)) {
      task.space->stream.append_exit({death.killed, death.code});
    }
    events_ += task.space->stream.events();
  }
  if (abort_reason_) return *abort_reason_;
  if (ended_by_drec) return Ending{Ending::Kind::kTimedOut};
  return Ending{death.killed ? Ending::Kind::kKilled : Ending::Kind::kExited, death.code};
}

Clock::time_point Supervisor::tick() {
  if (deadline_ && Clock::now() >= *deadline_) {
    deadline_.reset();
    timed_out_ = true;
    child_.kill();
  }
  recorder_.cores.tick();
  const std::lock_guard lock{spaces_mutex_};
  for (auto& [tid, task] : tasks_) {
    if (task.space) task.space->tick();
  }
  return next_tick();
}

Clock::time_point Supervisor::next_tick() const {
  return std::min(Clock::now() + CoreSharing::kTick, deadline_.value_or(Clock::time_point::max()));
}

}  // namespace drec
