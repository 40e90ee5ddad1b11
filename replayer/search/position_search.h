// Running a replayed guest to a position.
#pragma once

#include "replayer/replayed_space.h"

namespace drec {

// Leaves the task there, with no trace of the search. `event` is the one that the position is for.
Result<Comparison> run_to_position(ReplayedSpace& space, const item::Position& position,
                                   std::uint64_t event);

}  // namespace drec
