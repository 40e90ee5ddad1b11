// Removing the time and the core from what a trapped instruction yields.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// After it has been executed for the guest.
void steady_instruction(const StoppedGuest& guest, item::Instruction& instruction);

}  // namespace drec
