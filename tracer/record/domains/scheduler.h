// Who gets the turn, and for how long. All such policy is here; the rest of the recorder only says
// what is possible. Whatever a scheduler decides is in the log, so it is free to use chance and
// clocks.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>

#include "base/ids.h"

namespace drec {

struct RecordedTask;

// What is known of a call that the holder has entered, and in which it can spare the turn.
enum class Wait {
  kLikely,
  kUnlikely,  // Such as an open, or a write to stdout.
  kOpaque,    // What it writes without the turn makes a replay diverge.
};

// What a task had been doing when it was stopped at a position.
struct Preempted {
  std::size_t changed_pages = 0;  // Since the last position in its address space.
  bool was_spinning = false;
};

struct Slice {
  std::chrono::nanoseconds length{};
  // Otherwise it is stretched while positions take more than their share of the time.
  bool is_strict = false;
};

class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // An index into `ready`, which is in order of arrival and not empty. It may hold the last holder.
  virtual std::size_t choose(std::span<RecordedTask* const> ready,
                             std::optional<LiveTid> last_holder) = 0;

  // How long the task may keep the turn from now on, since another has begun to wait for it.
  virtual Slice slice_for(const RecordedTask& holder) = 0;

  // How long it keeps the turn in its call, in the hope that this returns.
  virtual std::chrono::nanoseconds patience_with(const RecordedTask& holder, Wait wait) = 0;

  virtual void note_preempted(const RecordedTask& task, Preempted how) = 0;
  // It has lost the turn while it slept.
  virtual void note_asleep(const RecordedTask& task) = 0;
  virtual void forget(const RecordedTask& task) = 0;
};

// Fair, and as random as a native run, so that races come out differently from one run to the next.
std::unique_ptr<Scheduler> make_fair_scheduler();

}  // namespace drec
