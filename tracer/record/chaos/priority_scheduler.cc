#include "tracer/record/chaos/priority_scheduler.h"

#include <algorithm>

#include "tracer/record/task_state.h"

namespace drec {
namespace {

using namespace std::chrono_literals;

// Long slices keep time out of the schedule, so that it can recur. A program that spins pays for
// each with the whole slice, so only the first few are long.
constexpr auto kLongSlice = 10ms;
constexpr unsigned kMostLongSlices = 8;
constexpr unsigned kMostShortSlices = 100;

constexpr auto kLongestStarvation = 20ms;
constexpr unsigned kMostRescues = 8;

}  // namespace

void PriorityScheduler::note_slice_ended(const RecordedTask& task) {
  ++slices_ended_;
  demote(task);
}

bool PriorityScheduler::is_outranked(const RecordedTask& holder) {
  const std::int64_t own = priority_of(holder);
  return !has_given_up() && std::ranges::any_of(holder.space->domain->ready, [&](auto* task) {
    return priority_of(*task) > own;
  });
}

bool PriorityScheduler::is_restless() const {
  return order_ == Order::kRestless && slices_ended_ > 0 && slices_ended_ < kMostShortSlices;
}

void PriorityScheduler::give_up() {
  rescues_ = kMostRescues;
  slices_ended_ = std::max(slices_ended_, kMostShortSlices);
}

std::size_t PriorityScheduler::choose(std::span<RecordedTask* const> ready,
                                      std::optional<LiveTid> last_holder) {
  if (has_given_up()) return fair_->choose(ready, last_holder);
  auto chosen = std::ranges::max_element(ready, {}, [&](auto* task) { return priority_of(*task); });
  const RecordedTask* oldest = ready.front();
  if (*chosen != oldest) {
    const SteadyClock::time_point now = SteadyClock::now();
    if (now - passed_over_since_.try_emplace(oldest, now).first->second > kLongestStarvation) {
      ++rescues_;
      priorities_[oldest] = priority_of(**chosen) + 1;
      chosen = ready.begin();
    }
  }
  passed_over_since_.erase(*chosen);
  return chosen - ready.begin();
}

Slice PriorityScheduler::slice_for(const RecordedTask& holder) {
  if (order_ == Order::kRestless && slices_ended_ < kMostShortSlices) {
    return {std::chrono::microseconds{dice_.below(200)}, true};
  }
  const Slice fair = fair_->slice_for(holder);
  return fair.is_strict || slices_ended_ >= kMostLongSlices ? fair : Slice{kLongSlice};
}

std::chrono::nanoseconds PriorityScheduler::patience_with(const RecordedTask& holder, Wait wait) {
  return fair_->patience_with(holder, wait);
}

void PriorityScheduler::note_preempted(const RecordedTask& task, Preempted how) {
  fair_->note_preempted(task, how);
}

void PriorityScheduler::note_asleep(const RecordedTask& task) { fair_->note_asleep(task); }

void PriorityScheduler::forget(const RecordedTask& task) {
  priorities_.erase(&task);
  passed_over_since_.erase(&task);
  fair_->forget(task);
}

std::int64_t PriorityScheduler::priority_of(const RecordedTask& task) {
  constexpr std::uint64_t kHighest = std::uint64_t{1} << 40;
  const std::uint64_t first = order_ == Order::kByAge ? kHighest - task.thread_number
                                                      : mix({seed_, raw(task.path)}) % kHighest;
  return priorities_.try_emplace(&task, first).first->second;
}

bool PriorityScheduler::has_given_up() const { return rescues_ >= kMostRescues; }

}  // namespace drec
