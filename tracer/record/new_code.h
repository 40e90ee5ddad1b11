// What must be done to memory before a guest runs it.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// `range` has just become executable. In ELF files this traps cpuid and patches the loader's lazy
// binding. Other code may run cpuid unseen, so without cpuid faulting it pins the guest to a core.
Result<> prepare_new_code(StoppedGuest& guest, Range range, int protection);

}  // namespace drec
