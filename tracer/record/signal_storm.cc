#include "tracer/record/signal_storm.h"

#include <algorithm>
#include <cstdlib>

#include "base/descriptor.h"
#include "base/process_maps.h"

namespace drec {
namespace {

// About what a signal costs.
constexpr std::chrono::microseconds kCalm{100};
constexpr std::chrono::milliseconds kLongestRespite{100};

constexpr int kFirstQueuedSignal = 32;

// It is due before the call that sent it returns, and the guest alone sets its pace.
bool is_own_doing(LiveTid task, const siginfo_t& info) {
  return (info.si_code == SI_USER || info.si_code == SI_TKILL || info.si_code == SI_QUEUE) &&
         info.si_pid == raw(task);
}

// Of all the user's processes.
std::uint64_t count_queued_signals(LiveTid task) {
  const Result<std::string> status = read_whole_file(proc_path(task, "status"));
  constexpr std::string_view kKey = "\nSigQ:";
  const std::size_t found = status ? status->find(kKey) : std::string::npos;
  if (found == std::string::npos) return 0;
  return std::strtoull(status->c_str() + found + kKey.size(), nullptr, 10);
}

}  // namespace

void SignalStorm::note_signal(LiveTid task, const siginfo_t& info, bool has_run) {
  if (is_own_doing(task, info)) return;
  const Clock::time_point now = Clock::now();
  if (has_run && now - free_since_ > kCalm) *this = {};
  if (count_++ == 0) start_ = now;
  signals_ |= signal_bit(info.si_signo);
  // A backlog is no storm. Its signals come one after the other, but natively too.
  const bool may_have_backlog = info.si_signo >= kFirstQueuedSignal && info.si_code != SI_TIMER;
  if (count_ >= tolerated_ && may_have_backlog && !std::exchange(counted_queue_, true)) {
    tolerated_ = count_ + count_queued_signals(task);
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
