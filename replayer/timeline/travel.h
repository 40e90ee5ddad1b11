// Getting the playhead to any moment, from the checkpoints that it leaves on its way.
#pragma once

#include <atomic>
#include <chrono>

#include "replayer/timeline/checkpoints.h"
#include "replayer/timeline/quiet_spans.h"

namespace drec {

class Travel {
 public:
  Travel(Playhead& playhead, RouteReplay& replay, std::uint64_t memory_budget)
      : playhead_(playhead), replay_(replay), checkpoints_(replay, memory_budget) {}

  Playhead& playhead() const { return playhead_; }
  CheckpointStore& checkpoints() { return checkpoints_; }
  const QuietSpans& quiet_spans() const { return quiet_spans_; }

  void interrupt(bool is_wanted) { is_interrupted_ = is_wanted; }
  bool is_interrupted() const { return is_interrupted_; }

  // Playhead::move(), for some milliseconds at most.
  Result<Move> move(Leash leash);
  // The same, but if it is interrupted while another process runs, it ends where it began.
  Result<Move> move_unless_interrupted(Leash leash);
  // Not past `goal`.
  Result<Move> move_towards(const Moment& goal, Leash leash = {});
  // Jumps ahead to a checkpoint, if moves with this leash are known to meet nothing before it.
  Result<bool> skip_quiet(const Leash& leash);
  void take_checkpoint();

  // Each ends early at a divergence. Those that return a bool give false at an interruption.
  Result<> go_to(const Moment& goal);
  // Where the next instruction would pass that count. Not before the present program's start.
  Result<bool> go_to_ticks(std::uint64_t ticks, bool may_be_interrupted);
  // To where it is about to happen, or else to the first moment after it.
  Result<bool> go_to_event(std::uint64_t event);

 private:
  using Duration = std::chrono::nanoseconds;

  // From the best checkpoint, unless the present is better.
  Result<> start_from(const CheckpointStore::Test& is_early_enough);
  Result<> return_to(const Playhead::Frozen* checkpoint);
  Result<bool> run_to_ticks(std::uint64_t ticks, bool may_be_interrupted);
  Result<bool> approach(std::uint64_t ticks, bool may_be_interrupted);

  Playhead& playhead_;
  RouteReplay& replay_;
  CheckpointStore checkpoints_;
  QuietSpans quiet_spans_;
  std::atomic<bool> is_interrupted_ = false;
  std::uint64_t ticks_per_move_ = 1 << 16;
  Duration since_checkpoint_{};
  Duration checkpoint_cost_{};
};

}  // namespace drec
