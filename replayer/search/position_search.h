// Running a replayed guest to a position.
#pragma once

#include "replayer/replayed_space.h"

namespace drec {

// A probe can change what the guest does, so a search that fails is tried again from a checkpoint,
// with a gentler probe. Few searches need that, so it is not worth a fork at every position.
enum class Checkpoints { kWhereLikelyToPay, kAlways };

struct SearchResult {
  Comparison mismatch;
  bool lacked_checkpoint = false;  // With one, it might have succeeded.
};

// Leaves the task there, with no trace of the search. `event` is the one that the position is for.
Result<SearchResult> run_to_position(ReplayedSpace& space, const item::Position& position,
                                     std::uint64_t event, Checkpoints checkpoints);

}  // namespace drec
