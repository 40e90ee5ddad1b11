// What the kernel has to tell about tasks, in an order that starves none.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "tracer/control/task.h"

namespace drec {

class TaskReports {
 public:
  using Filter = std::function<bool(const TaskChange&)>;

  // The kernel always looks at its tasks in the same order. So where several run, all that are
  // waiting are fetched at once. Those for which `is_old_news` holds just then are dropped.
  Result<TaskChange> next(bool several_run, const Filter& is_old_news);

  // A new task may stop before the one that made it has said so.
  void keep_stray(TaskChange change);
  bool has_strays() const { return !strays_.empty(); }
  // For when their makers have died first.
  void kill_strays();

  // Nothing if the task is dying already, which next() will tell.
  Result<std::optional<TaskStopped>> first_stop_of(LiveTid task);

  // They come next again.
  void put_back(std::vector<TaskChange> changes);

 private:
  unsigned waits_ = 0;
  std::deque<TaskChange> fetched_;
  std::map<LiveTid, TaskChange> strays_;
};

}  // namespace drec
