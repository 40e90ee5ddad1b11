// What becomes of a call that the guest's own filter denies.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// For a task that has the turn, when it gets that or a new filter.
void tell_runtime_of_filter(const RecordedTask& task);

// Nothing if the call is allowed.
std::optional<CallPlan> apply_guest_filter(const StoppedGuest& guest, const CallSite& site);

}  // namespace drec
