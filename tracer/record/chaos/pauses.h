// Keeping tasks from their turn for a while.
#pragma once

#include <vector>

#include "tracer/record/chaos/armed_timers.h"
#include "tracer/record/chaos/chaos_run.h"
#include "tracer/record/task_state.h"

namespace drec {

class Pauses {
 public:
  using Clock = SteadyClock;

  Pauses(std::vector<TakenPause>& taken, const ArmedTimers& timers)
      : taken_(taken), timers_(timers) {}

  // Whether the run has had its share.
  bool are_spent() const;
  bool can_afford(const Pause& pause) const;
  Duration time_spent(Clock::time_point now) const;

  // The task is at rest, and is about to give up its turn.
  void begin(RecordedTask& task, TakenPause pause);
  void end_all(Recorder& recorder);
  void forget(const RecordedTask& task);

  // Ends those that are due. Returns when to look again.
  Clock::time_point keep(Recorder& recorder, Clock::time_point now);

 private:
  struct Running {
    RecordedTask* task = nullptr;
    std::size_t index = 0;  // In `taken_`.
    Clock::time_point start;
    Clock::time_point end;
  };

  std::optional<TakenPause::End> reason_to_end(const Recorder& recorder, const Running& pause,
                                               Clock::time_point now);
  void end(Recorder& recorder, Running pause, TakenPause::End reason);

  std::vector<TakenPause>& taken_;
  const ArmedTimers& timers_;
  std::vector<Running> running_;  // The oldest comes first.
  Clock::time_point busy_since_;  // While there are any.
  Duration spent_before_{};
  Clock::time_point next_look_;
};

}  // namespace drec
