// Describes the instant at which a task has stopped, so that a replay can find it again.
#pragma once

#include <chrono>
#include <utility>
#include <vector>

#include "base/cpu_clock.h"
#include "base/steady_clock.h"
#include "hashcheck/running_digest.h"
#include "tracer/control/task.h"
#include "tracer/record/positions/memory_sample.h"

namespace drec {

class AddressSpace;

class PositionTaker {
 public:
  using Clock = SteadyClock;

  explicit PositionTaker(AddressSpace& space) : space_(space) {}

  void follow(const Item& consequence) { digest_.follow(consequence); }

  void use_task(LiveTid task) { digest_.use_task(task); }

  // Between the last two positions.
  std::size_t changed_pages() const { return previous_ ? previous_->changed_pages.size() : 0; }

  // Until then, another position would take more than their share of the time.
  Clock::time_point next_affordable() const { return next_affordable_; }
  void waive_last_cost() { next_affordable_ -= std::exchange(last_charge_, {}); }

  // Whether the task is probably still in the long loop of its last position, whose witnesses then
  // serve again.
  bool is_in_known_loop(GuestAddress ip);

  // During the last sample.
  bool has_seen_stores() const { return !sampled_.empty(); }

  // The pages in which the guest is most likely to store next.
  Result<MemorySample> sample_memory(const Registers& registers);

  // Logs a position. It may inject calls. `effort` has run since the guest last ran freely.
  Result<> take(StoppedTask& task, const std::optional<MemorySample>& sample,
                const CpuClock& effort);

 private:
  // Returns how many had changed.
  std::size_t read_sampled_again();
  Result<std::vector<GuestAddress>> other_suspects(std::size_t most) const;
  std::vector<item::Position::Witness> find_witnesses(const Registers& registers) const;

  AddressSpace& space_;
  RunningDigest digest_;
  std::optional<item::Position> previous_;
  std::vector<item::Position::Witness> sampled_;  // By the last sample, with their latest values.
  int uses_of_sample_ = 0;
  std::optional<std::chrono::nanoseconds> update_cost_;  // Of the last one.
  Clock::time_point next_affordable_{};
  Clock::duration last_charge_{};
};

}  // namespace drec
