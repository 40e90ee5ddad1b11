#include "tracer/record/chaos/armed_timers.h"

#include <sys/syscall.h>

#include <algorithm>

#include "tracer/record/clocks/guest_values.h"

namespace drec {
namespace {

struct Setting {
  Duration delay{};  // 0 disarms.
  Duration interval{};
};

template <typename Times>
Setting load_setting(const StoppedGuest& guest, std::uint64_t address) {
  const Times times = load<Times>(guest, address).value_or(Times{});
  return {to_duration(times.it_value).value_or(Duration{}),
          to_duration(times.it_interval).value_or(Duration{})};
}

Setting setting_of(const StoppedGuest& guest, const Call& call, Duration shift) {
  if (call.number == SYS_alarm) return {std::chrono::seconds{static_cast<unsigned>(call.args[0])}};
  if (call.number == SYS_setitimer) return load_setting<itimerval>(guest, call.args[1]);
  Setting setting = load_setting<itimerspec>(guest, call.args[2]);
  if ((call.args[1] & TIMER_ABSTIME) != 0 && setting.delay != Duration{}) {
    const Duration now = is_date(setting.delay) ? real_reading(CLOCK_REALTIME) + shift
                                                : real_reading(CLOCK_MONOTONIC);
    setting.delay = std::max(setting.delay - now, Duration{1});
  }
  return setting;
}

}  // namespace

bool sets_timer(const Call& call) {
  return call.number == SYS_alarm || call.number == SYS_setitimer ||
         call.number == SYS_timer_settime || call.number == SYS_timerfd_settime;
}

void ArmedTimers::follow(const StoppedGuest& guest, const Call& call, Duration shift) {
  const LiveTid pid = guest.task.process->pid;
  const int id = call.number == SYS_alarm ? ITIMER_REAL : static_cast<int>(call.args[0]);
  if (call.number == SYS_timer_delete) timers_.erase({pid, SYS_timer_settime, id});
  if (!sets_timer(call)) return;

  const std::tuple key{pid, call.number == SYS_alarm ? SYS_setitimer : call.number, id};
  const Setting setting = setting_of(guest, call, shift);
  timers_.erase(key);
  if (setting.delay == Duration{}) return;
  Timer& timer = timers_[key] = {Clock::now() + setting.delay, setting.interval};
  if (call.number == SYS_setitimer && id != ITIMER_REAL) {
    timer.profiling_signal = id == ITIMER_PROF ? SIGPROF : SIGVTALRM;
  }
}

void ArmedTimers::forget(LiveTid pid) {
  std::erase_if(timers_, [&](const auto& entry) { return std::get<LiveTid>(entry.first) == pid; });
}

std::optional<ArmedTimers::Clock::time_point> ArmedTimers::last_due(Clock::time_point start,
                                                                    Clock::time_point end) const {
  std::optional<Clock::time_point> last;
  for (const auto& [key, timer] : timers_) {
    Clock::time_point due = timer.due;
    if (due < start && timer.interval != Duration{}) {
      due += ((start - due) / timer.interval + 1) * timer.interval;
    }
    if (timer.profiling_signal != 0 || due < start || due > end) continue;
    if (timer.interval < end - due) due += timer.interval;
    last = std::max(last.value_or(due), due);
  }
  return last;
}

int ArmedTimers::profiling_signal(LiveTid pid, Duration span) const {
  const Clock::time_point end = Clock::now() + span;
  for (const auto& [key, timer] : timers_) {
    if (std::get<LiveTid>(key) == pid && timer.profiling_signal != 0 && timer.due <= end &&
        timer.interval != Duration{} && timer.interval <= span) {
      return timer.profiling_signal;
    }
  }
  return 0;
}

}  // namespace drec
