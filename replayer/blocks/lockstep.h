// Compares two sequences while two threads produce them, and holds back the faster one.
#pragma once

#include <algorithm>
#include <array>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <span>

namespace drec {

class Lockstep {
 public:
  // False once the sequences have differed, or the other one has ended short of this.
  bool offer(std::size_t side, std::span<const std::uint64_t> values) {
    std::unique_lock lock{mutex_};
    waiting_[side] = values;
    auto& [a, b] = waiting_;
    const auto common = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
    common_ += common;
    a = a.subspan(common);
    b = b.subspan(common);
    is_over_ |= !a.empty() && !b.empty();
    changed_.notify_all();
    changed_.wait(lock, [&] { return is_over_ || waiting_[side].empty(); });
    waiting_[side] = {};
    return !is_over_;
  }

  // One of the sequences ends here.
  void close() {
    const std::lock_guard lock{mutex_};
    is_over_ = true;
    changed_.notify_all();
  }

  // The length of their common start, once both have closed.
  std::uint64_t common() const { return common_; }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::array<std::span<const std::uint64_t>, 2> waiting_;
  std::uint64_t common_ = 0;
  bool is_over_ = false;
};

}  // namespace drec
