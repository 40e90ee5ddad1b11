// Running backwards, by running forwards from earlier checkpoints.
#pragma once

#include "replayer/timeline/stops.h"
#include "replayer/timeline/travel.h"

namespace drec {

// To the last halt before the present, or to the start of the program.
Result<Outcome> continue_backwards(Travel& travel, const Stops& stops);

// To the last moment of `thread`, unless something halts since.
Result<Outcome> step_backwards(Travel& travel, const Stops& stops, RecordedTid thread);

// To the moment before the present, whosever it is.
Result<> go_back_one_moment(Travel& travel);

}  // namespace drec
