// When a task has stdout or stderr to itself, and what it does while another has. See OutputOrder.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// For a call that is planned to write there. False if another task is in the middle of a write.
bool take_output(Recorder& recorder, InCall& call);

// What such a call does instead.
CallPlan plan_for_busy_output(StoppedGuest& guest, const InCall& call);

// The call is over.
void release_output(Recorder& recorder, AddressSpace& space, InCall& call);

// The task is to stand still for long, or for ever. Ends its hold, whether the supervisor's call
// has that or the runtime. Afterwards the runtime must not go on with a write.
void release_output(Recorder& recorder, RecordedTask& task);

}  // namespace drec
