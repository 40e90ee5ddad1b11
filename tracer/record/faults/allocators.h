// Making malloc and its kin fail. A C library hides a system call that fails, by trying another.
//
// At the function's entry the size becomes more than any machine has. The allocator then fails by
// itself, in its own way, and sets errno.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// Once the program is loaded: plants breakpoints at the allocators that the policy wants.
Result<> watch_allocators(StoppedGuest& guest);

// The same for code that is mapped later. Returns whether the file defines any.
Result<bool> watch_allocators_in(StoppedGuest& guest, const FileMapping& mapping);

// The task stands at one of those breakpoints, which has this label.
Result<> offer_allocation(StoppedGuest& guest, std::uint64_t label);

}  // namespace drec
