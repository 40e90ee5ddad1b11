#include "tracer/record/tasks/task_reports.h"

#include <algorithm>

#include "base/error.h"

namespace drec {
namespace {

bool is_of_living(const TaskChange& change) {
  const auto* stopped = std::get_if<TaskStopped>(&change);
  return stopped != nullptr && !std::holds_alternative<Exiting>(stopped->stop);
}

}  // namespace

Result<TaskChange> TaskReports::next(bool several_run, const Filter& is_old_news) {
  // Looking for more mostly finds none, and is only there so that no task is passed over for long.
  constexpr unsigned kWaitsPerRound = 8;
  while (fetched_.empty()) {
    const bool takes_all = several_run && ++waits_ % kWaitsPerRound == 0;
    std::optional<TaskChange> change = DREC_TRY(Waiter::wait_for_any());
    while (change) {
      if (!is_old_news(*change)) fetched_.push_back(*std::move(change));
      change = takes_all ? DREC_TRY(Waiter::look_for_any()) : std::nullopt;
    }
  }
  TaskChange first = std::move(fetched_.front());
  fetched_.pop_front();
  return first;
}

void TaskReports::put_back(std::vector<TaskChange> changes) {
  std::move(changes.rbegin(), changes.rend(), std::front_inserter(fetched_));
}

void TaskReports::keep_stray(TaskChange change) {
  const LiveTid tid = tid_of(change);
  strays_.insert_or_assign(tid, std::move(change));
}

void TaskReports::kill_strays() {
  for (auto& [tid, change] : std::exchange(strays_, {})) {
    auto* stopped = std::get_if<TaskStopped>(&change);
    if (stopped == nullptr) continue;
    if (is_of_living(change)) {
      kill(raw(tid), SIGKILL);
    } else {
      static_cast<void>(std::move(stopped->task).resume(Until::kSignal));
    }
  }
}

Result<std::optional<TaskStopped>> TaskReports::first_stop_of(LiveTid task) {
  using Found = std::optional<TaskStopped>;
  if (auto stray = strays_.extract(task)) fetched_.push_front(std::move(stray.mapped()));
  const auto fetched = std::ranges::find(fetched_, task, tid_of);
  if (fetched == fetched_.end()) {
    TaskChange change = DREC_TRY(Waiter::wait_for(RunningTask{task}));
    return is_of_living(change) ? Found{std::get<TaskStopped>(std::move(change))} : Found{};
  }
  if (!is_of_living(*fetched)) return Found{};
  Found first = std::get<TaskStopped>(std::move(*fetched));
  fetched_.erase(fetched);
  return first;
}

}  // namespace drec
