// The words that the kernel writes to when a task exits or executes a program, after its last stop.
#pragma once

#include <vector>

#include "tracer/record/task_state.h"

namespace drec {

// Its clear-tid word, and the robust futexes that it holds.
std::vector<GuestAddress> find_exit_futexes(const RecordedTask& task);

}  // namespace drec
