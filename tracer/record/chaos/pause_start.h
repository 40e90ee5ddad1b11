// From the point at which a pause was picked to its start: some steps, a position, and perhaps a
// store that is taken back.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// The task has a pause coming, and is about to be resumed with `signal`. Afterwards it is paused,
// or is to take a step, or the pause is off.
Result<> lead_to_pause(StoppedGuest& guest, int signal);

// The task has the turn again, and has run nothing since.
void complete_torn_store(StoppedGuest& guest);

}  // namespace drec
