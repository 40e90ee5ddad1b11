// Turning a mismatch into something that a person can act on.
#pragma once

#include <map>

#include "drec/replay.h"
#include "replayer/replayed_space.h"

namespace drec {

// Adds the stack of the stopped task, and the likely cause if one shows.
Result<Divergence> explain(Mismatch mismatch, ReplayedSpace& space);

// Each of these counts events within its stream. Gives the one that comes first in the log's fixed
// order, with its number in that. It reads the log to do so.
Result<Divergence> find_first(std::map<StreamId, Divergence> by_stream, LogReader& log);

}  // namespace drec
