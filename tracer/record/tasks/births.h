// Taking hold of the tasks that fork, vfork and clone make.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

CallPlan plan_new_task(const Call& call);

// Whether it is in such a call, and has yet to tell of its child.
bool is_expecting_child(const RecordedTask& task);

// The guest's call has made `child`. Afterwards that waits for its turn.
Result<> adopt_child(StoppedGuest& guest, LiveTid child);

}  // namespace drec
