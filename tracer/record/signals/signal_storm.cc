#include "tracer/record/signals/signal_storm.h"

#include <algorithm>
#include <utility>

#include "tracer/control/pending_signals.h"

namespace drec {
namespace {

// About what a signal costs.
constexpr std::chrono::microseconds kCalm{100};
constexpr std::chrono::milliseconds kLongestRespite{100};

// It is due before the call that sent it returns, and the guest alone sets its pace.
bool is_own_doing(LiveTid task, const siginfo_t& info) {
  return (info.si_code == SI_USER || info.si_code == SI_TKILL || info.si_code == SI_QUEUE) &&
         info.si_pid == raw(task);
}

bool is_from_timer(const siginfo_t& info) {
  const int number = info.si_signo;
  return info.si_code == SI_TIMER ||
         (info.si_code == SI_KERNEL &&
          (number == SIGALRM || number == SIGVTALRM || number == SIGPROF));
}

}  // namespace

void SignalStorm::note_signal(LiveTid task, const siginfo_t& info, SignalEffect effect,
                              bool has_run) {
  if (is_own_doing(task, info)) return;
  const Clock::time_point now = Clock::now();
  if (has_run && now - free_since_ > kCalm) *this = {};
  if (count_++ == 0) start_ = now;
  signals_ |= signal_bit(info.si_signo);
  if (effect != SignalEffect::kNone && !is_from_timer(info)) source_ = RespiteFrom::kSenders;
  // A backlog is no storm. Its signals come one after the other, but natively too.
  const bool may_have_backlog =
      info.si_signo >= SignalActions::kFirstQueuedSignal && info.si_code != SI_TIMER;
  if (count_ >= tolerated_ && may_have_backlog && !std::exchange(counted_queue_, true)) {
    if (const Result<std::uint64_t> queued = count_queued_signals(task))
      tolerated_ = count_ + *queued;
  }
}

SignalStorm::Clock::time_point SignalStorm::end_of_respite() const {
  const Clock::time_point now = Clock::now();
  return now + std::clamp<Clock::duration>(now - start_, kCalm, kLongestRespite);
}

void SignalStorm::note_respite() {
  count_ = 0;
  tolerated_ = 1;
  counted_queue_ = false;
}

}  // namespace drec
