// A replay that has diverged may loop for ever and reach no event. The log says how long the guest
// computed, and a replay that takes far longer is stopped.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "base/cpu_clock.h"

namespace drec {

class TimeBudget {
 public:
  explicit TimeBudget(LiveTid host) : clock_(host) {}

  // Both are totals for the stream, and include the events that the guest is about to run up to.
  void allow(std::uint64_t recorded_nanoseconds, std::uint64_t events) {
    const std::chrono::duration<double, std::nano> recorded{recorded_nanoseconds};
    limit_ = kGrace + kSlowdown * recorded + kPerEvent * events;
  }

  // It counts processor time, so a busy machine does not use it up.
  bool is_spent() const { return used_before_ + clock_.elapsed() > limit_.load(); }

  // The time between these two does not count. The host may be another afterwards.
  void pause() { used_before_ += clock_.elapsed(); }
  void resume(LiveTid host) { clock_ = CpuClock{host}; }
  // Nor does any time before this.
  void restart(LiveTid host) {
    used_before_ = {};
    resume(host);
  }

 private:
  using Seconds = std::chrono::duration<double>;

  static constexpr int kSlowdown = 10;  // For a slower machine.
  // Covers the same for what the log leaves unsaid, which is at most item::CpuTime::kStep.
  static constexpr Seconds kGrace{4};
  static constexpr Seconds kPerEvent{50e-6};  // A fast call may be replayed slowly.

  CpuClock clock_;
  std::chrono::nanoseconds used_before_{};
  std::atomic<Seconds> limit_{kGrace};
};

}  // namespace drec
