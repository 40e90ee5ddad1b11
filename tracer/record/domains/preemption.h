// Taking the turn from a task that computes: at its next event, or else at a position.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// Whether the task is in its own code, and just where the log has it.
Result<bool> is_at_rest(StoppedGuest& guest);

// The task was interrupted, or has taken a step of its preemption. Leads it towards a rest.
Result<> preempt(StoppedGuest& guest);

}  // namespace drec
