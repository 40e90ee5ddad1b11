#include "tracer/record/supervisor.h"

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <future>

#include "base/error.h"
#include "base/thread.h"
#include "base/ticker.h"
#include "tracer/record/chaos/chaos.h"
#include "tracer/record/domains/turns.h"
#include "tracer/record/signals/signal_hold.h"
#include "tracer/record/steady/short_transfers.h"
#include "tracer/record/steady/steady_state.h"
#include "tracer/record/stop_handling.h"
#include "tracer/record/tasks/births.h"
#include "tracer/record/tasks/departures.h"
#include "tracer/record/tasks/membership.h"

namespace drec {
namespace {

using Clock = Ticker::Clock;

RecordedTask first_task(LiveTid tid, StreamId stream) {
  const DescriptorTable::Outputs outputs{{STDOUT_FILENO, DescriptorClass::kStdout},
                                         {STDERR_FILENO, DescriptorClass::kStderr}};
  return {.tid = tid,
          .process = std::make_shared<Process>(tid),
          .activity = Starting{stream, std::nullopt},
          .signal_actions = std::make_shared<SignalActions>(SignalActions::inherited()),
          .descriptors = std::make_shared<DescriptorTable>(outputs)};
}

bool is_exiting(const Stop& stop) { return std::holds_alternative<Exiting>(stop); }

bool is_frozen(const RecordedTask& task) { return task.space && task.space->domain->is_frozen; }

bool stands_still(const RecordedTask& task) {
  return task.parked || (is_frozen(task) && task.space->domain->holder == &task);
}

}  // namespace

Supervisor::Supervisor(LogWriter& log, const RecordOptions& options, const RecordControls& controls,
                       Child& child)
    : recorder_(log, options, controls, child.pid()), child_(child), closing_(options) {
  recorder_.serve_others_during = std::bind_front(&Supervisor::serve_others_during, this);
  begin_chaos(recorder_, options);
}

Ending Supervisor::run(StoppedTask first) {
  const Result<Ending> ending = supervise(std::move(first));
  if (!ending) abandon_tasks();
  if (recorder_.chaos) end_chaos(recorder_);
  recorder_.outsiders.take_last_look();
  recorder_.files.warn_about_outside_changes();
  return ending ? *ending : Ending{Ending::Kind::kAborted, 0, ending.error().message};
}

std::uint64_t Supervisor::events() const {
  std::uint64_t events = recorder_.events;
  for (const AddressSpace* space : recorder_.spaces.all()) events += space->stream.events();
  return events;
}

std::vector<std::string> Supervisor::unsteady() const {
  return recorder_.steady ? recorder_.steady->noise.lines() : std::vector<std::string>{};
}

Result<Ending> Supervisor::supervise(StoppedTask first) {
  RecordedTask& task = add_task(recorder_, first_task(first.tid(), recorder_.new_stream()));
  if (recorder_.steady) task.steady = std::make_shared<SteadyTask>();
  const auto ticker = DREC_TRY(Ticker::start(Clock::now() + CorePlacement::kTick, [this] {
    recorder_.cores.tick();
    recorder_.spaces.tick();
    return Clock::now() + CorePlacement::kTick;
  }));
  recorder_.cores.share(task.tid, nullptr);  // Starting a program is nothing but stops.
  DREC_TRY(advance(task, {std::move(first), SyscallExit{}}));

  const std::atomic<bool> never = false;
  while (!recorder_.tasks.empty()) DREC_TRY(serve(never));
  return closing_.has_timed_out() ? Ending{Ending::Kind::kTimedOut} : *ending_;
}

Result<> Supervisor::serve(const std::atomic<bool>& is_done) {
  Clock::time_point next_deadline;
  do {
    DREC_TRY(pass_turns());
    DREC_TRY(serving_others_);
    next_deadline = keep_deadlines();
  } while (!recorder_.unsettled.empty());
  DREC_TRY(alarm_.set(next_deadline));
  if (is_done) return {};
  DREC_TRY(handle_change(DREC_TRY(next_change())));
  // While the first process lives, such a failure kills it.
  const std::optional<Error> failure = ending_ ? recorder_.log.failure() : std::nullopt;
  return failure ? Result<>{*failure} : Result<>{};
}

// Calls of this nest, so slow work can wait for slow work that began later, but nothing else does.
Result<> Supervisor::serve_others_during(Domain& domain, const std::function<void()>& work) {
  DREC_TRY(alarm_.prepare());
  std::packaged_task<void()> job{work};
  std::atomic<bool> is_done = false;
  std::jthread worker = DREC_TRY(start_thread("drec-aside", [&] {
    sched_setaffinity(0, sizeof(cpu_set_t), &recorder_.cores.allowed());
    job();
    is_done = true;
    alarm_.ring();
  }));
  domain.is_frozen = true;
  while (!is_done && serving_others_) serving_others_ = serve(is_done);
  worker.join();
  domain.is_frozen = false;
  recorder_.unsettled.push_back(domain.shared_from_this());
  recorder_.reports.put_back(std::exchange(postponed_, {}));
  job.get_future().get();
  return serving_others_;
}

Result<TaskChange> Supervisor::next_change() {
  if (recorder_.reports.has_strays() && std::ranges::none_of(recorder_.tasks, [](auto& entry) {
        return is_expecting_child(*entry.second);
      })) {
    recorder_.reports.kill_strays();
  }
  // The last stop of an injected call is reported again if the task stays there.
  return recorder_.reports.next(recorder_.tasks.size() > 1, [this](const TaskChange& change) {
    const auto* stopped = std::get_if<TaskStopped>(&change);
    if (stopped == nullptr || is_exiting(stopped->stop)) return false;
    const auto task = recorder_.tasks.find(stopped->task.tid());
    return task != recorder_.tasks.end() && stands_still(*task->second) &&
           !std::holds_alternative<Execed>(stopped->stop);
  });
}

Result<> Supervisor::handle_change(TaskChange change) {
  if (alarm_.absorb(change)) return {};
  auto* stopped = std::get_if<TaskStopped>(&change);
  const auto* execed = stopped != nullptr ? std::get_if<Execed>(&stopped->stop) : nullptr;
  const auto found = recorder_.tasks.find(execed != nullptr ? execed->former_tid : tid_of(change));
  if (found == recorder_.tasks.end()) {
    recorder_.reports.keep_stray(std::move(change));
    return {};
  }

  RecordedTask& task = *found->second;
  if (is_frozen(task)) {
    postponed_.push_back(std::move(change));
    return {};
  }
  if (stopped == nullptr) return handle_death(task, std::get<TaskDied>(change));
  if (execed != nullptr) DREC_TRY(follow_exec(recorder_, task));
  Parked parked{std::move(stopped->task), stopped->stop};
  if (!task.space || task.space->domain->holder == &task || is_exiting(stopped->stop)) {
    return advance(task, std::move(parked));
  }
  if (!task.process->is_dying) wait_for_turn(recorder_, task, std::move(parked));
  return {};
}

Result<> Supervisor::handle_death(RecordedTask& task, const TaskDied& death) {
  if (death.tid == recorder_.first_process && !ending_) {
    child_.note_reaped();
    if (const std::optional<Error> failure = recorder_.log.failure()) {
      remove_task(recorder_, task);
      return *failure;
    }
    ending_ = Ending{death.killed ? Ending::Kind::kKilled : Ending::Kind::kExited, death.code};
    closing_.note_first_process_ended();
  }
  return follow_death(recorder_, task, death);
}

Result<> Supervisor::advance(RecordedTask& task, Parked parked) {
  if (parked.stop && is_exiting(*parked.stop))
    return let_die(recorder_, task, std::move(parked.task));
  Result<> handled = go_on(recorder_, task, parked.task, parked.stop);
  // Any step can fail because the task was killed meanwhile. Its death is then the news.
  return handled || parked.task.was_killed() ? Result<>{} : handled;
}

Result<> Supervisor::pass_turns() {
  while (!recorder_.unsettled.empty()) {
    const std::shared_ptr<Domain> domain = std::move(recorder_.unsettled.back());
    recorder_.unsettled.pop_back();
    if (RecordedTask* next = pass_turn(recorder_, *domain)) {
      DREC_TRY(advance(*next, *stop_waiting(*next)));
    }
  }
  return {};
}

Clock::time_point Supervisor::keep_deadlines() {
  const Clock::time_point now = Clock::now();
  Clock::time_point next = recorder_.outsiders.keep_watch(now);
  if (recorder_.chaos) {
    const ChaosNews news = keep_chaos(recorder_, now, ending_ || recorder_.is_closing);
    closing_.put_off(news.held);
    if (closing_.is_out_of_time(now)) closing_.put_off(begin_overtime(recorder_));
    next = std::min(next, news.next_look);
  }
  next = std::min(next, closing_.keep(recorder_, now));
  if (recorder_.steady) next = std::min(next, keep_patience(recorder_, now));
  for (Domain* domain : recorder_.domains) {
    if (domain->holder == nullptr || domain->is_frozen) continue;
    next = std::min(next, keep_slice(recorder_, *domain, now));
    const Clock::time_point due = end_of_hold(*domain->holder).value_or(Alarm::kNever);
    if (due > now) {
      next = std::min(next, due);
    } else if (!domain->holder->interrupted) {
      domain->holder->interrupt();
    }
  }
  return next;
}

void Supervisor::abandon_tasks() {
  kill_all_processes(recorder_);
  std::set<LiveTid> left;
  for (const auto& [tid, task] : recorder_.tasks) {
    left.insert(task->process->pid);
    // One that is at its Exiting stop tells of that no more.
    RunningTask{tid}.let_go_if_exiting();
  }
  if (!recorder_.tasks.contains(recorder_.first_process)) left.erase(recorder_.first_process);
  while (!left.empty()) {
    recorder_.reports.kill_strays();
    Result<TaskChange> change =
        recorder_.reports.next(false, [](const TaskChange&) { return false; });
    if (!change) return;
    if (alarm_.absorb(*change)) continue;
    if (std::holds_alternative<TaskDied>(*change)) {
      if (tid_of(*change) == recorder_.first_process) child_.note_reaped();
      left.erase(tid_of(*change));
    }
    recorder_.reports.keep_stray(*std::move(change));
  }
}

}  // namespace drec
