// Logging the hashes that a program built by `drec cc` keeps of its own execution.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// From then on, the record of each call in the address space holds that slot.
CallPlan plan_slot_announcement(const Call& call);

// After an event that is no call.
void log_execution_hashes(AddressSpace& space, const Registers& registers);

}  // namespace drec
