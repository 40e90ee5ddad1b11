// A task's way to one of drec's breakpoints, and past it.
#pragma once

#include <csignal>

#include "tracer/record/task_state.h"

namespace drec {

// Whether a trap of the task's is a breakpoint's.
bool has_hit_breakpoint(const StoppedGuest& guest, const siginfo_t& trap,
                        const Registers& registers);

// Puts the task back at the instruction, and tells the breakpoint's user. Returns the signal to
// resume the task with, or 0.
Result<int> handle_breakpoint(StoppedGuest& guest);

// The task is about to be resumed with `signal`. It takes one step if it is to pass a breakpoint.
Result<> prepare_to_pass_breakpoint(StoppedGuest& guest, int signal);

// Whether a replay can find the instant at which the task stands in its own code.
bool can_rest_here(const StoppedGuest& guest, const Registers& registers);

// Logs a position there, behind which the task can lose the turn or be changed.
Result<> rest_here(StoppedGuest& guest);

}  // namespace drec
