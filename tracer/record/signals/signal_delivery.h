// Signals that are meant for the guest, as against drec's own traps.
#pragma once

#include <csignal>

#include "tracer/record/task_state.h"

namespace drec {

// Each returns the signal to resume the task with, or 0.

// The instruction at the task's ip raised it.
Result<int> deliver_forced_signal(StoppedGuest& guest);  // The task has one.
Result<int> deliver_fault(StoppedGuest& guest, const siginfo_t& info);

// A call raised it, or it came from outside. SIGKILL stands for drec's own wish to end the guest,
// and may be given at any stop of a task that is InGuest or InCall.
Result<int> deliver_sent_signal(StoppedGuest& guest, const siginfo_t& info);

// The task stands at an event or a position that has been logged, or is in a call.
Result<int> deliver_at_event(StoppedGuest& guest, const siginfo_t& info);

// Makes a signal that the task has stopped for pending again.
Result<> put_signal_back(StoppedGuest& guest, const siginfo_t& info);

// The stop that follows EnteringHandler.
Result<int> finish_handler_entry(StoppedGuest& guest, const siginfo_t& info);

// The task has left rt_sigreturn with these registers.
Result<> finish_handler_return(StoppedGuest& guest, const Registers& registers);

// The kernel has replaced the task's registers and mask.
Result<> log_new_context(StoppedGuest& guest, const Registers& registers);

}  // namespace drec
