// Steadying a new task, and a new program.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

std::shared_ptr<SteadyTask> steady_child(const StoppedGuest& parent, LiveTid child,
                                         std::uint64_t clone_flags);

// Before the first stack is logged.
Result<> steady_program(const StoppedGuest& guest);

}  // namespace drec
