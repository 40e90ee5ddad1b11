#include "tracer/record/steady/timers.h"

#include <sys/syscall.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/process_maps.h"
#include "tracer/record/clocks/guest_values.h"
#include "tracer/record/clocks/time_values.h"

namespace drec {
namespace {

// alarm() and setitimer(ITIMER_REAL) set the same timer.
constexpr TimerKey kAlarm{SYS_setitimer, ITIMER_REAL};

std::optional<clockid_t> clock_of_timer(const StoppedGuest& guest, const Call& call) {
  const int id = static_cast<int>(call.args[0]);
  if (call.number == SYS_timer_settime) {
    const std::map<int, clockid_t>& clocks = guest.task.steady->process->timer_clocks;
    const auto found = clocks.find(id);
    return found == clocks.end() ? std::nullopt : std::optional{found->second};
  }
  constexpr std::string_view kLabel = "clockid:";
  const Result<std::string> text =
      read_whole_file(proc_path(guest.task.tid, fmt::format("fdinfo/{}", id)));
  const std::size_t at = text ? text->find(kLabel) : std::string::npos;
  if (at == std::string::npos) return std::nullopt;
  return static_cast<clockid_t>(std::strtol(text->c_str() + at + kLabel.size(), nullptr, 10));
}

// Real time is read before the kernel does so, and so the timer never expires before it is due.
void note_arming(SteadyTask& task, std::optional<Duration> delay,
                 std::optional<Duration> interval) {
  if (!delay || !interval || *delay == Duration::zero()) return;
  const Instant due{task.process->clock.elapsed() + *delay, real_reading(CLOCK_MONOTONIC) + *delay};
  task.arming = {due, *interval};
}

void plan_settime(const StoppedGuest& guest, InCall& call) {
  static_assert(TFD_TIMER_ABSTIME == TIMER_ABSTIME);
  const Call& asked = call.record.head.call;
  std::optional<itimerspec> setting = load<itimerspec>(guest, asked.args[2]);
  const std::optional<clockid_t> clock = clock_of_timer(guest, asked);
  if (!setting || !clock) return;
  std::optional<Duration> delay = to_duration(setting->it_value);
  if (!delay || *delay == Duration::zero()) return;
  if ((asked.args[1] & TIMER_ABSTIME) != 0) {
    // A zero would disarm it.
    delay = std::max(*delay - guest.task.steady->process->clock.reading(*clock), Duration{1});
    setting->it_value = to_timespec(*delay);
    substitute(guest, call, 2, *setting).args[1] &= ~std::uint64_t{TIMER_ABSTIME};
  }
  if (!counts_cpu_time(*clock)) {
    note_arming(*guest.task.steady, delay, to_duration(setting->it_interval));
  }
}

void replace(SteadyProcess& process, TimerKey key, const std::optional<ArmedTimer>& timer) {
  catch_up_with_timers(process);
  process.timers.erase(key);
  if (timer) process.timers.emplace(key, *timer);
}

}  // namespace

void plan_timer(const StoppedGuest& guest, InCall& call) {
  const Call& asked = call.record.head.call;
  SteadyTask& task = *guest.task.steady;
  task.arming.reset();
  if (asked.number == SYS_timer_settime || asked.number == SYS_timerfd_settime) {
    plan_settime(guest, call);
  } else if (asked.number == SYS_alarm) {
    note_arming(task, std::chrono::seconds{static_cast<unsigned>(asked.args[0])}, Duration{});
  } else if (asked.number == SYS_setitimer) {
    const itimerval setting = load<itimerval>(guest, asked.args[1]).value_or(itimerval{});
    note_arming(task, to_duration(setting.it_value), to_duration(setting.it_interval));
  }
}

void follow_timer(const StoppedGuest& guest, const Call& call, std::int64_t result) {
  if (result < 0) return;
  const SteadyTask& task = *guest.task.steady;
  SteadyProcess& process = *task.process;
  const int first = static_cast<int>(call.args[0]);
  if (call.number == SYS_timer_settime || call.number == SYS_timerfd_settime) {
    replace(process, {call.number, first}, task.arming);
  } else if (call.number == SYS_alarm || (call.number == SYS_setitimer && first == ITIMER_REAL)) {
    replace(process, kAlarm, task.arming);
  } else if (call.number == SYS_timer_create) {
    if (const auto id = load<int>(guest, call.args[2])) process.timer_clocks[*id] = first;
  } else if (call.number == SYS_timer_delete) {
    replace(process, {SYS_timer_settime, first}, std::nullopt);
    process.timer_clocks.erase(first);
  }
}

void catch_up_with_timers(SteadyProcess& process) {
  if (process.timers.empty()) return;
  const Duration now = real_reading(CLOCK_MONOTONIC);
  const auto is_due = [&](const ArmedTimer& timer) { return timer.due.real <= now; };
  for (auto& [key, timer] : process.timers) {
    if (!is_due(timer)) continue;
    const bool repeats = timer.interval != Duration::zero();
    const Duration missed =
        repeats ? (now - timer.due.real) / timer.interval * timer.interval : Duration{};
    process.clock.advance_to(timer.due.elapsed + missed);
    process.has_followed_real_time = true;
    timer.due.elapsed += missed + timer.interval;
    timer.due.real += missed + timer.interval;
  }
  std::erase_if(process.timers, [&](const auto& entry) { return is_due(entry.second); });
}

}  // namespace drec
