// Putting a task under a seccomp filter.
#pragma once

#include <linux/filter.h>

#include <vector>

#include "tracer/control/guest_runtime.h"
#include "tracer/control/injector.h"

namespace drec {

using FilterProgram = std::vector<sock_filter>;

// It holds for good, and for all that the task forks or executes.
Result<> impose_filter(Injector& injector, const GuestRuntime& runtime,
                       const FilterProgram& program);

}  // namespace drec
