// The two places where a steady recording acts on a call. The kernel runs the call as ever, which
// checks its arguments, and its noise is replaced before it is logged. So a replay knows nothing of
// all this.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// After the call's own plan is made.
void steady_plan(const StoppedGuest& guest, InCall& call);

// Before its record is finished. Returns the result as the guest is to see it.
std::int64_t steady_result(const StoppedGuest& guest, const InCall& call, std::int64_t result);

}  // namespace drec
