// A task that waits for a priority-inheriting futex writes to its word from inside the kernel: as
// it falls asleep, and when it inherits the futex. The address is the futex's name, so that cannot
// be diverted. Instead, nobody runs until all such tasks have come to rest.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// Waits for that, and logs their words. `space` has the turn, or has just had it.
void settle_priority_futexes(Recorder& recorder, AddressSpace& space);

}  // namespace drec
