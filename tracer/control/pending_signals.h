// A look into the kernel's queues of signals.
#pragma once

#include "tracer/control/task.h"

namespace drec {

// Those of the task and of its process, blocked or not.
Result<SignalSet> pending_signals(const StoppedTask& task);

// An interruption overtakes the signal of an instruction that has just trapped. The registers then
// show no state that the guest was ever in.
Result<bool> has_trap_pending(const StoppedTask& task);

// For all of the user's processes together.
Result<std::uint64_t> count_queued_signals(LiveTid task);

}  // namespace drec
