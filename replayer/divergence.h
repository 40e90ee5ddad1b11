// Turning a mismatch into something that a person can act on.
#pragma once

#include "drec/replay.h"
#include "replayer/replayed_files.h"
#include "replayer/replayed_space.h"

namespace drec {

// Adds the stack of the stopped task, and the likely cause if one shows.
Result<Divergence> explain(Mismatch mismatch, ReplayedSpace& space, const ReplayedFiles& files);

}  // namespace drec
