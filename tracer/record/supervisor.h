// The recording's event loop: it waits for any task, and sees that its stop is handled in its turn.
#pragma once

#include <atomic>
#include <optional>

#include "drec/ending.h"
#include "tracer/control/alarm.h"
#include "tracer/control/launch.h"
#include "tracer/record/closing_time.h"
#include "tracer/record/task_state.h"

namespace drec {

class Supervisor {
 public:
  Supervisor(LogWriter& log, const RecordOptions& options, const RecordControls& controls,
             Child& child);

  // Records until every guest has died, by itself or because drec cannot go on.
  Ending run(StoppedTask first);

  std::uint64_t events() const;
  std::vector<std::string> unsteady() const;

 private:
  Result<Ending> supervise(StoppedTask first);
  // Does what is due, and then handles one change, unless `is_done` by then.
  Result<> serve(const std::atomic<bool>& is_done);
  // Called in the middle of a stop in `domain`.
  Result<> serve_others_during(Domain& domain, const std::function<void()>& work);
  Result<TaskChange> next_change();
  Result<> handle_change(TaskChange change);
  Result<> handle_death(RecordedTask& task, const TaskDied& death);
  // The task has the turn, or needs none.
  Result<> advance(RecordedTask& task, Parked parked);
  Result<> pass_turns();
  // Interrupts the tasks whose time has come. Returns when the next one's will.
  Alarm::Clock::time_point keep_deadlines();
  // Kills and reaps all guests, and logs nothing more.
  void abandon_tasks();

  Recorder recorder_;
  Child& child_;
  Alarm alarm_;
  ClosingTime closing_;
  std::vector<TaskChange> postponed_;  // Of frozen domains.
  Result<>
      serving_others_;  // Its failure ends the recording, even if the stop's own task is killed.
  std::optional<Ending> ending_;  // Of the first process.
};

}  // namespace drec
