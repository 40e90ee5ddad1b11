// Leads a computing task to a nearby position that a replay can find quickly.
//
// A position may be anywhere, but a replay is fastest with witnesses, which show only by letting
// the task run a little, and at an instruction that a jump can replace, which steps lead to.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "base/steady_clock.h"
#include "tracer/control/code/x86_64/live_code.h"
#include "tracer/record/address_space.h"

namespace drec {

class Approach {
 public:
  using Clock = SteadyClock;

  // Until `start` the task simply runs.
  explicit Approach(Clock::time_point start) : wake_(start) {}

  // For has_found_spin(), which takes a sample even where a replay could do without.
  static Approach looking_for_spin(Clock::time_point start);

  // At the first stop, after each step, and when wake() has come. True once the task has arrived.
  Result<bool> advance(StoppedTask& task, AddressSpace& space);

  // Otherwise it is to take one step, or else to run and be interrupted at wake().
  bool is_stepping() const { return !trail_.empty(); }
  Clock::time_point wake() const { return wake_; }

  // Brings its start forward to now.
  void hurry() {
    if (runs_ == 0) wake_ = Clock::now();
  }

  // Once it has arrived: whether the task seemed to do nothing but wait for another's store.
  bool has_found_spin(const MemoryReader& memory) const;

  // Where the task stands. A replay may be slow to find it unless the task has arrived.
  Result<> take_position(StoppedTask& task, AddressSpace& space) const;

 private:
  // False if the task has had its share of these.
  bool run_on();
  bool is_good_anchor(const LiveInstruction& instruction, const MemoryReader& memory) const;

  Clock::time_point wake_;
  CpuClock effort_;
  std::optional<MemorySample> sample_;
  std::chrono::nanoseconds sampled_at_{};  // In the guest's processor time.
  int runs_ = 0;
  bool looks_for_spin_ = false;
  Registers at_sample_{};
  bool looks_idle_ = false;          // By its registers or its code.
  std::vector<GuestAddress> trail_;  // The instructions stepped over.
};

}  // namespace drec
