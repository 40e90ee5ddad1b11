// A parent that has waited for a child's end has also waited for the child's time to pass.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// For wait4 and waitid.
void follow_child_wait(const StoppedGuest& guest, const Call& call, std::int64_t result);

}  // namespace drec
