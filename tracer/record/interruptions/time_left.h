// The time-out of a wait that is issued again.
#pragma once

#include <ctime>

#include "tracer/record/task_state.h"

namespace drec {

std::timespec monotonic_time();

// Gives `call.issued` what is left of its time-out, if it has one. True if the time is up.
Result<bool> shorten_timeout(StoppedGuest& guest, InCall& call);

}  // namespace drec
