// Choosing where in a guest's code the breakpoints go.
//
// Functions that synchronise are known by name. In the program's own code, a probe at a function's
// start shows that it runs, and only then is it decoded. So the cost follows what runs, and not the
// size of the program.
#pragma once

#include "tracer/record/chaos/chaos_state.h"

namespace drec {

// Once another thread or a handler can come between the task's instructions, plants all that is
// mapped.
Result<> plant_if_contested(StoppedGuest& guest);

// Likewise for code that has been mapped since.
Result<> plant_in_new_code(StoppedGuest& guest, const FileMapping& mapping);

// The task has hit a probe, which is gone.
Result<> plant_in_function(StoppedGuest& guest, GuestAddress start);

}  // namespace drec
