#include "replayer/stream_order.h"

namespace drec {

bool StreamOrder::begin(StreamId stream) {
  const std::lock_guard lock{mutex_};
  if (!counts_.emplace(stream, 0).second) return false;
  ++running_;
  return true;
}

void StreamOrder::end() {
  const std::lock_guard lock{mutex_};
  stop_running();
}

bool StreamOrder::count_item(StreamId stream) {
  const std::lock_guard lock{mutex_};
  const auto [first, last] = sleepers_.equal_range({stream, ++counts_[stream]});
  wake(first, last);
  return !is_called_off_;
}

bool StreamOrder::wait(const item::After& after, CoreSeat& seat) {
  std::unique_lock lock{mutex_};
  const auto awaited = counts_.find(after.stream);
  if (!is_called_off_ && after.items > (awaited == counts_.end() ? 0 : awaited->second)) {
    Sleeper sleeper{seat};
    sleepers_.emplace(std::pair{after.stream, after.items}, &sleeper);
    seat.leave();
    stop_running();
    sleeper.woken.wait(lock, [&] { return sleeper.is_woken; });
  }
  return !is_called_off_;
}

bool StreamOrder::wait_for_standstill(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock{mutex_};
  return standstill_.wait_until(lock, deadline, [&] { return running_ == 0; });
}

void StreamOrder::call_off() {
  const std::lock_guard lock{mutex_};
  is_called_off_ = true;
  wake(sleepers_.begin(), sleepers_.end());
}

ItemCounts StreamOrder::counts() const {
  const std::lock_guard lock{mutex_};
  return counts_;
}

// The waker counts a sleeper as running, so there is no moment at which neither does.
void StreamOrder::wake(Sleepers::iterator first, Sleepers::iterator last) {
  for (; first != last; first = sleepers_.erase(first)) {
    Sleeper& sleeper = *first->second;
    ++running_;
    sleeper.seat.take();
    sleeper.is_woken = true;
    sleeper.woken.notify_one();
  }
}

void StreamOrder::stop_running() {
  if (--running_ == 0) standstill_.notify_all();
}

}  // namespace drec
