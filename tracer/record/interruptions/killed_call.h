// SIGKILL can land between a call and its record. Output that the call has written must not be
// lost.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// At the Exiting stop: logs the call that the task was in, if the kernel has run it.
Result<> log_call_cut_by_kill(StoppedGuest& guest);

}  // namespace drec
