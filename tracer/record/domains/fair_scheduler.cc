#include <algorithm>
#include <random>

#include "tracer/record/domains/scheduler.h"
#include "tracer/record/task_state.h"

namespace drec {
namespace {

class FairScheduler final : public Scheduler {
 public:
  std::size_t choose(std::span<RecordedTask* const> ready) override {
    // From the older half, so that none is passed over for long.
    return chance_() % (ready.size() / 2 + 1);
  }

  // A short slice serves those that wait for a spinning task. A long one saves positions.
  std::chrono::nanoseconds slice_for(const RecordedTask& holder) override {
    constexpr unsigned kMostDoublings = 5;
    std::uniform_int_distribution<int> microseconds{100, 1500};
    return std::chrono::microseconds{microseconds(chance_)
                                     << std::min(holder.slices_worked, kMostDoublings)};
  }

 private:
  std::minstd_rand chance_{
      static_cast<std::uint32_t>(std::chrono::steady_clock::now().time_since_epoch().count())};
};

}  // namespace

std::unique_ptr<Scheduler> make_fair_scheduler() { return std::make_unique<FairScheduler>(); }

}  // namespace drec
