// Making a system call go wrong.
#pragma once

#include "preload/judged_calls.h"
#include "tracer/record/faults/fault_policy.h"
#include "tracer/record/task_state.h"

namespace drec {

// Those that the runtime must leave to the supervisor.
JudgedCalls calls_wanted_by(const FaultPolicy& policy);

// Offers the policy what the call can suffer, and changes the call's plan by its choice. It may
// make the task run calls of drec's.
Result<> plan_fault(StoppedGuest& guest, InCall& call, FaultPolicy& policy);

}  // namespace drec
