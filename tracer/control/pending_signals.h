// A look into the kernel's queues of signals.
#pragma once

#include "tracer/control/task.h"

namespace drec {

// Those of the task and of its process, blocked or not.
Result<SignalSet> pending_signals(const StoppedTask& task);

}  // namespace drec
