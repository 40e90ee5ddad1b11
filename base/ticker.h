// Work that must happen from time to time while the supervisor waits for a guest.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "base/steady_clock.h"
#include "drec/result.h"

namespace drec {

// Runs `tick` on a thread of its own until it is destroyed.
class Ticker {
 public:
  using Clock = SteadyClock;
  // Returns when it wants to run next.
  using Tick = std::function<Clock::time_point()>;

  static Result<std::unique_ptr<Ticker>> start(Clock::time_point first, Tick tick);
  ~Ticker();

 private:
  Ticker() = default;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool stopping_ = false;
  std::jthread thread_;
};

}  // namespace drec
