// Who gets the turn, and for how long. Whatever a scheduler decides is in the log, so it is free to
// use chance and clocks.
#pragma once

#include <chrono>
#include <memory>
#include <span>

namespace drec {

struct RecordedTask;

class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // An index into `ready`, which is in order of arrival and not empty.
  virtual std::size_t choose(std::span<RecordedTask* const> ready) = 0;

  // How long the task may keep the turn from now on, since another has begun to wait for it.
  virtual std::chrono::nanoseconds slice_for(const RecordedTask& holder) = 0;
};

// Fair, and as random as a native run, so that races come out differently from one run to the next.
std::unique_ptr<Scheduler> make_fair_scheduler();

}  // namespace drec
