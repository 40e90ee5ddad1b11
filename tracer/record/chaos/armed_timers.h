// The guests' timers, for which a pause is worth waiting.
#pragma once

#include <map>
#include <tuple>

#include "base/steady_clock.h"
#include "syscalls/call.h"
#include "tracer/record/clocks/time_values.h"
#include "tracer/record/task_state.h"

namespace drec {

bool sets_timer(const Call& call);

// Whether a time that is no length is a date. No other clock has run for thirty years.
constexpr bool is_date(Duration time) { return time > std::chrono::years{30}; }

class ArmedTimers {
 public:
  using Clock = SteadyClock;

  // The call has succeeded. The guests' dates are `shift` ahead.
  void follow(const StoppedGuest& guest, const Call& call, Duration shift);
  void forget(LiveTid pid);

  bool empty() const { return timers_.empty(); }

  // The last time at which one expires in the span. Of one that repeats, two ticks count.
  std::optional<Clock::time_point> last_due(Clock::time_point start, Clock::time_point end) const;

  // The signal of a profiling timer that would tick if the process computed for so long, or 0.
  int profiling_signal(LiveTid pid, Duration span) const;

 private:
  struct Timer {
    Clock::time_point due;
    Duration interval{};
    int profiling_signal = 0;
  };

  // By process, the call that sets it, and its number.
  std::map<std::tuple<LiveTid, std::uint32_t, int>, Timer> timers_;
};

}  // namespace drec
