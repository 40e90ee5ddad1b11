// Every trap of drec's arrives as a signal. This tells those from the guest's own.
#pragma once

#include <csignal>

#include "tracer/record/task_state.h"

namespace drec {

// Returns the signal to resume the task with, or 0.
Result<int> handle_signal_stop(StoppedGuest& guest, const siginfo_t& info);

}  // namespace drec
