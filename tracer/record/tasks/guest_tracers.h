// ptrace between guests, as far as LeakSanitizer needs it: attach, wait, read registers, detach.
//
// It works within a domain, where a task that is denied the turn is as good as stopped.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

Result<CallPlan> plan_trace(StoppedGuest& guest, const Call& call);

// wait4
CallPlan plan_wait(StoppedGuest& guest, const Call& call);

// For a task that leaves its domain.
void release_tracees(Recorder& recorder, const RecordedTask& tracer);

}  // namespace drec
