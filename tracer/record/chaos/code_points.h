// Pauses at breakpoints. See planting.h for where those are.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// The task stands at one of chaos's breakpoints, which may be gone afterwards.
Result<> pass_code_point(StoppedGuest& guest, const Registers& registers, std::uint64_t label);

}  // namespace drec
