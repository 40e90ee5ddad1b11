// Pauses before and after system calls.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// Takes the calls that chaos must see now off the fast path, and gives the others back to it.
void supervise_calls(Recorder& recorder);

// True if the task is to pause first, and to make the call again afterwards.
bool pauses_before(StoppedGuest& guest, const InCall& call);

// For a call that has its plan.
Result<> perturb_plan(StoppedGuest& guest, InCall& call);

// Before the call is logged. Returns its result as the guest is to see it.
std::int64_t perturb_result(StoppedGuest& guest, const InCall& call, std::int64_t result);

}  // namespace drec
