// The task of the highest priority runs, and a few changes of priority make the rare schedules, as
// in PCT (Burckhardt et al., 2010). Unlike there, no task starves for long: it may be spun for.
#pragma once

#include <map>

#include "base/dice.h"
#include "base/steady_clock.h"
#include "tracer/record/chaos/script.h"
#include "tracer/record/domains/scheduler.h"

namespace drec {

class PriorityScheduler final : public Scheduler {
 public:
  PriorityScheduler(Order order, std::uint64_t seed) : order_(order), seed_(seed), dice_(seed) {}

  void demote(const RecordedTask& task) { priorities_[&task] = --lowest_; }
  void note_slice_ended(const RecordedTask& task);
  // By a task that waits for its turn.
  bool is_outranked(const RecordedTask& holder);
  bool is_restless() const;
  // From now on it is the fair scheduler.
  void give_up();

  std::size_t choose(std::span<RecordedTask* const> ready,
                     std::optional<LiveTid> last_holder) override;
  Slice slice_for(const RecordedTask& holder) override;
  std::chrono::nanoseconds patience_with(const RecordedTask& holder, Wait wait) override;
  void note_preempted(const RecordedTask& task, Preempted how) override;
  void note_asleep(const RecordedTask& task) override;
  void forget(const RecordedTask& task) override;

 private:
  std::int64_t priority_of(const RecordedTask& task);
  bool has_given_up() const;

  Order order_;
  std::uint64_t seed_;
  Dice dice_;
  std::unique_ptr<Scheduler> fair_ = make_fair_scheduler();
  std::map<const RecordedTask*, std::int64_t> priorities_;
  std::map<const RecordedTask*, SteadyClock::time_point> passed_over_since_;
  std::int64_t lowest_ = 0;
  unsigned slices_ended_ = 0;
  unsigned rescues_ = 0;
};

}  // namespace drec
