// Signals that are meant for the guest, as against drec's own traps.
#pragma once

#include <csignal>

#include "tracer/record/task_state.h"

namespace drec {

// Each returns the signal to resume the task with, or 0.

// The instruction at the task's ip raised it.
Result<int> deliver_fault(StoppedGuest& guest, const siginfo_t& info);

// A call raised it, or it came from outside. It fails if a handler would have to run in the middle
// of the guest's code, since a replay could not find that instant.
Result<int> deliver_sent_signal(StoppedGuest& guest, const siginfo_t& info);

// The stop that follows EnteringHandler.
Result<int> finish_handler_entry(StoppedGuest& guest, const siginfo_t& info);

// The kernel has replaced the task's registers and mask, at a handler's entry or return.
Result<> log_new_context(StoppedGuest& guest, const Registers& registers);

}  // namespace drec
