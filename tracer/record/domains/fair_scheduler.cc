#include <algorithm>
#include <map>
#include <random>

#include "tracer/record/domains/scheduler.h"
#include "tracer/record/task_state.h"

namespace drec {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

class FairScheduler final : public Scheduler {
 public:
  std::size_t choose(std::span<RecordedTask* const> ready,
                     std::optional<LiveTid> last_holder) override {
    // A task that has just yielded is at the end.
    const bool skips_last = ready.size() > 1 && ready.back()->tid == last_holder;
    // From the older half, so that none is passed over for long.
    return chance_() % ((ready.size() - (skips_last ? 1 : 0)) / 2 + 1);
  }

  // A short slice serves those that wait for a spinning task. A long one saves positions.
  Slice slice_for(const RecordedTask& holder) override {
    constexpr unsigned kMostDoublings = 5;
    History& history = histories_[&holder];
    if (std::exchange(history.was_spinning, false)) return {between(20, 60), true};
    return {between(100, 1500) * (1 << std::min(history.slices_worked, kMostDoublings))};
  }

  // Most unlikely waits return at once, and a switch would cost more than they do.
  std::chrono::nanoseconds patience_with(const RecordedTask& /*holder*/, Wait wait) override {
    if (wait == Wait::kOpaque) return milliseconds{50};
    return milliseconds{wait == Wait::kUnlikely ? 1 : 0};
  }

  void note_preempted(const RecordedTask& task, Preempted how) override {
    // One that waits for a lock changes little more than its stack.
    constexpr std::size_t kPagesOfWaiting = 2;
    History& history = histories_[&task];
    const bool has_worked = !how.was_spinning && how.changed_pages > kPagesOfWaiting;
    history = {has_worked ? history.slices_worked + 1 : 0, how.was_spinning};
  }

  void note_asleep(const RecordedTask& task) override { forget(task); }
  void forget(const RecordedTask& task) override { histories_.erase(&task); }

 private:
  struct History {
    unsigned slices_worked = 0;  // In a row, each to its end.
    bool was_spinning = false;   // At the end of the last one.
  };

  microseconds between(int least, int most) {
    return microseconds{std::uniform_int_distribution{least, most}(chance_)};
  }

  std::map<const RecordedTask*, History> histories_;
  std::minstd_rand chance_{
      static_cast<std::uint32_t>(std::chrono::steady_clock::now().time_since_epoch().count())};
};

}  // namespace

std::unique_ptr<Scheduler> make_fair_scheduler() { return std::make_unique<FairScheduler>(); }

}  // namespace drec
