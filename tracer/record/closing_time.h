// When drec ends the processes that are left: at the time limit, or once they have lingered.
#pragma once

#include <chrono>
#include <optional>

#include "base/steady_clock.h"
#include "tracer/record/recorder.h"

namespace drec {

class ClosingTime {
 public:
  using Clock = SteadyClock;

  explicit ClosingTime(const RecordOptions& options);

  void note_first_process_ended();
  // For time in which drec itself has held the guests back.
  void put_off(Clock::duration time);
  bool is_out_of_time(Clock::time_point now) const { return now >= time_limit_; }
  bool has_timed_out() const { return has_timed_out_; }

  // Does what is due. Returns when more will be.
  Clock::time_point keep(Recorder& recorder, Clock::time_point now);

 private:
  void close(Recorder& recorder, Clock::time_point now);

  const RecordOptions& options_;
  Clock::time_point time_limit_;
  Clock::time_point deadline_;
  std::optional<Clock::time_point> next_question_;  // While others linger.
  bool has_timed_out_ = false;
};

void kill_all_processes(const Recorder& recorder);

}  // namespace drec
