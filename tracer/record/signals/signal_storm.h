// A signal costs a recorded guest many times what it costs natively, so signals that a native run
// would get along with can leave it no time for anything else. This notices that.
#pragma once

#include <chrono>
#include <csignal>
#include <cstdint>

#include "base/steady_clock.h"
#include "preload/respite.h"
#include "tracer/record/signals/signal_actions.h"

namespace drec {

class SignalStorm {
 public:
  using Clock = SteadyClock;

  // `has_run` says whether the task has run any instruction since its last event.
  void note_signal(LiveTid task, const siginfo_t& info, SignalEffect effect, bool has_run);
  // From now on the task could get on with its work.
  void note_free() { free_since_ = Clock::now(); }

  // The signals from which the task is owed a respite. Usually none.
  SignalSet raging() const { return count_ >= tolerated_ ? signals_ : 0; }
  RespiteFrom source() const { return source_; }
  // The respite lasts as long as the signals did.
  Clock::time_point end_of_respite() const;
  void note_respite();

 private:
  // A guest may count on getting all that is pending when it unblocks, so a few in a row are no
  // storm.
  static constexpr std::uint64_t kToleratedAtFirst = 16;

  Clock::time_point free_since_{};
  Clock::time_point start_{};
  SignalSet signals_ = 0;
  RespiteFrom source_ = RespiteFrom::kTimers;
  std::uint64_t count_ = 0;
  std::uint64_t tolerated_ = kToleratedAtFirst;
  bool counted_queue_ = false;
};

}  // namespace drec
