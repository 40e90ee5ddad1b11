// Whether a task can see EINTR at all: only if a handler of a signal runs, and returns.
#pragma once

#include "tracer/record/faults/fault_table.h"
#include "tracer/record/task_state.h"

namespace drec {

bool can_be_interrupted(const StoppedGuest& guest, const InCall& call, FaultRule::Interrupted how);

}  // namespace drec
