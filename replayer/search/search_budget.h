// How long one attempt to find a position may take. It counts processor time, so a busy machine
// does not use it up.
#pragma once

#include <chrono>
#include <cstdint>

#include "base/cpu_clock.h"

namespace drec {

class SearchBudget {
 public:
  // On the supervisor's thread. An attempt is patient if it stands a fair chance.
  SearchBudget(LiveTid host, std::uint64_t recorded_nanoseconds, bool is_patient)
      : host_clock_(host),
        recorded_(std::chrono::duration<double, std::nano>{recorded_nanoseconds}),
        most_(is_patient ? Seconds{10} + 300 * recorded_ : Seconds{2} + 10 * recorded_) {}

  // Either the guest must be long past the position, or the probe is too slow to get it there.
  bool is_spent(std::uint64_t stops, std::uint64_t costly_tests) const {
    const Seconds used = host_clock_.elapsed();
    const Seconds for_probe = kPerStop * stops + kPerCostlyTest * costly_tests;
    return used - for_probe > kGrace + kSlowdown * recorded_ || used + own_clock_.elapsed() > most_;
  }

 private:
  using Seconds = std::chrono::duration<double>;

  static constexpr int kSlowdown = 30;  // A slower machine, times a filter in the tightest loop.
  static constexpr Seconds kGrace{0.25};
  static constexpr Seconds kPerStop{50e-6};
  static constexpr Seconds kPerCostlyTest{1e-6};

  CpuClock host_clock_;
  CpuClock own_clock_;
  Seconds recorded_;
  Seconds most_;
};

}  // namespace drec
