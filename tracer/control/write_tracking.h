// Getting hold of a guest's address space to track its writes.
#pragma once

#include <optional>

#include "drec/result.h"
#include "hashcheck/write_tracker.h"
#include "tracer/control/task.h"

namespace drec {

// Nothing where the system does not offer it. It injects calls, so the runtime must be mapped and a
// signal that the task had stopped for is gone. The guest is left with no descriptor of it.
Result<std::optional<WriteTracker>> start_write_tracking(StoppedTask& task);

}  // namespace drec
