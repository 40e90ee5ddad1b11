#include "tracer/record/chaos/pauses.h"

#include <algorithm>
#include <bit>

#include "tracer/control/pending_signals.h"
#include "tracer/record/chaos/idleness.h"
#include "tracer/record/domains/turns.h"

namespace drec {
namespace {

using namespace std::chrono_literals;
using End = TakenPause::End;

constexpr std::size_t kMostPauses = 24;
// A test's own time limits are rarely shorter than what is left beside this.
constexpr Duration kMostTime = 1100ms;
// time() reads a clock that lags by up to one tick of the kernel.
constexpr Duration kLongestTick = 11ms;
// For a timer's signal to arrive, and for its task to wake.
constexpr Duration kAfterTimer = 200us;

Duration length_of(const Pause& pause) {
  if (pause.until != Pause::Until::kNextSecond) return pause.limit;
  const clockid_t clock = pause.family == Family::kDates ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  return 1s - real_reading(clock) % 1s + kLongestTick;
}

int pending_handled_signal(const RecordedTask& task) {
  const Result<SignalSet> pending = pending_signals(task.parked->task);
  for (SignalSet left = pending ? *pending & ~task.saved_mask : 0; left != 0; left &= left - 1) {
    const int number = std::countr_zero(left) + 1;
    if (task.signal_actions->effect_of(number) == SignalEffect::kRunsHandler) return number;
  }
  return 0;
}

}  // namespace

bool Pauses::are_spent() const {
  return taken_.size() >= kMostPauses || time_spent(Clock::now()) >= kMostTime;
}

bool Pauses::can_afford(const Pause& pause) const {
  // Most others serve even if they are cut short.
  return !are_spent() && (pause.until != Pause::Until::kNextSecond ||
                          length_of(pause) <= kMostTime - time_spent(Clock::now()));
}

Duration Pauses::time_spent(Clock::time_point now) const {
  return spent_before_ + (running_.empty() ? Duration{} : std::max(now - busy_since_, Duration{}));
}

void Pauses::begin(RecordedTask& task, TakenPause pause) {
  const Clock::time_point now = Clock::now();
  const Duration length = std::min(length_of(pause.pause), kMostTime - time_spent(now));
  if (running_.empty()) busy_since_ = now;
  running_.push_back({&task, taken_.size(), now, now + length});
  taken_.push_back(std::move(pause));
  task.is_paused = true;
  next_look_ = now;

  // A slower core would have spent the time computing, and such a timer would have ticked.
  const int signal = timers_.profiling_signal(task.process->pid, length);
  if (signal != 0 && task.signal_actions->effect_of(signal) == SignalEffect::kRunsHandler) {
    tgkill(raw(task.process->pid), raw(task.tid), signal);
  }
}

void Pauses::end_all(Recorder& recorder) {
  while (!running_.empty()) end(recorder, running_.front(), End::kLimit);
}

void Pauses::forget(const RecordedTask& task) {
  const auto pause = std::ranges::find(running_, &task, &Running::task);
  if (pause == running_.end()) return;
  const Clock::time_point now = Clock::now();
  taken_[pause->index].length = now - pause->start;
  if (running_.size() == 1) spent_before_ = time_spent(now);
  running_.erase(pause);
}

Pauses::Clock::time_point Pauses::keep(Recorder& recorder, Clock::time_point now) {
  if (running_.empty()) return Clock::time_point::max();
  if (now < next_look_) return next_look_;
  for (const Running& pause : running_) {
    if (const std::optional<End> reason = reason_to_end(recorder, pause, now)) {
      end(recorder, pause, *reason);
      return now;  // That task runs before another pause can seem useless.
    }
  }
  next_look_ = now + std::clamp<Duration>((now - running_.back().start) / 4, 100us, 4ms);
  for (const Running& pause : running_) next_look_ = std::min(next_look_, pause.end);
  return next_look_;
}

std::optional<End> Pauses::reason_to_end(const Recorder& recorder, const Running& pause,
                                         Clock::time_point now) {
  TakenPause& taken = taken_[pause.index];
  const Pause::Until until = taken.pause.until;
  if (pause.task->parked) taken.signal = pending_handled_signal(*pause.task);
  if (until == Pause::Until::kIdleOrSignal && taken.signal != 0) return End::kSignal;
  if (now >= pause.end) return End::kLimit;
  if (taken.pause.waits_for_clock()) return std::nullopt;
  const std::optional<Clock::time_point> due = timers_.last_due(pause.start, pause.end);
  if (due && now < *due + kAfterTimer) return std::nullopt;
  const auto wakes_earlier = [&](const Running& other) {
    return other.end < pause.end && taken_[other.index].pause.waits_for_clock();
  };
  if (std::ranges::any_of(running_, wakes_earlier)) return std::nullopt;
  return are_all_idle(recorder, pause.end - now) ? std::optional{End::kIdle} : std::nullopt;
}

void Pauses::end(Recorder& recorder, Running pause, End reason) {
  RecordedTask& task = *pause.task;
  taken_[pause.index].end = reason;
  forget(task);
  std::optional<Parked> parked = stop_waiting(task);
  task.is_paused = false;
  if (parked) wait_for_turn(recorder, task, *std::move(parked));
}

}  // namespace drec
