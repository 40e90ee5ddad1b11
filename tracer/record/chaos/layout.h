// An address layout that follows from a seed, in place of the kernel's random one.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// Moves the heap, and all that a new program will map. Its first mappings have been logged.
Result<> vary_layout(StoppedGuest& guest, std::uint64_t seed);

// Gives the addresses back that were reserved for that, if `call` would charge the guest for them.
Result<> close_gap_before(StoppedGuest& guest, const Call& call);

}  // namespace drec
