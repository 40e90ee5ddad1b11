// The recording's event loop: it waits for any task, handles its stop, and resumes it.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "base/ticker.h"
#include "drec/ending.h"
#include "tracer/control/alarm.h"
#include "tracer/control/launch.h"
#include "tracer/record/task_state.h"

namespace drec {

class Supervisor {
 public:
  Supervisor(LogWriter& log, const RecordOptions& options, const Child& child);

  // Records until the guest has died, by itself or because drec cannot go on.
  Ending run(StoppedTask first);

  std::uint64_t events() const { return events_; }

 private:
  Result<Ending> supervise(StoppedTask first);
  // Interrupts the tasks whose time has come. Returns when the next one's will.
  Alarm::Clock::time_point keep_deadlines();
  void advance(TaskStopped stopped);
  Result<> handle_and_resume(RecordedTask& task, StoppedTask& stopped, const Stop& stop);
  // Returns the signal to resume the task with, or 0.
  Result<int> handle_stop(RecordedTask& task, StoppedTask& stopped, const Stop& stop);
  Result<> let_die(RecordedTask& task, StoppedTask& stopped);
  Result<> handle_exec(RecordedTask& task);
  Result<> enter_program(RecordedTask& task, StoppedTask& stopped);
  Result<Ending> handle_death(const TaskDied& death);
  Ticker::Clock::time_point tick();

  Recorder recorder_;
  const Child& child_;
  Alarm alarm_;
  Alarm::Clock::time_point deadline_ = Alarm::kNever;
  bool timed_out_ = false;
  std::optional<Error> abort_reason_;
  std::uint64_t events_ = 0;  // Of the streams that have ended.

  std::mutex spaces_mutex_;  // Against the ticker, for changes to `tasks_` and to a task's space.
  std::map<LiveTid, RecordedTask> tasks_;
};

}  // namespace drec
