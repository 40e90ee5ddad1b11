// Ending Waiter::wait_for_any() at a given time.
//
// Only the thread that traces a task can interrupt it, and waitid has no time limit. A signal would
// end the wait, but a library may install no handler. So a tiny traced child stops on time.
#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <optional>

#include "base/descriptor.h"
#include "base/steady_clock.h"
#include "tracer/control/launch.h"

namespace drec {

class Alarm {
 public:
  using Clock = SteadyClock;
  static constexpr Clock::time_point kNever = Clock::time_point::max();

  // Makes it ring no later than `when`. It costs nothing until it is first needed.
  Result<> set(Clock::time_point when);

  // Afterwards ring() may be called from any thread. A later set() can undo that.
  Result<> prepare() { return child_ ? Result<>{} : start(); }
  void ring() const;

  // Whether the change is the alarm's, which has then been dealt with. It may ring early.
  bool absorb(TaskChange& change);

 private:
  struct alignas(16) Stack {
    std::array<std::uint8_t, 16384> bytes;
  };

  Result<> start();

  Clock::time_point when_ = kNever;
  Descriptor timer_;
  std::unique_ptr<Stack> stack_;
  std::optional<Child> child_;  // Last, so that it is gone before its stack.
};

}  // namespace drec
