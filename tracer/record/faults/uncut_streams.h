// Pipes and sockets on which a short transfer would contradict what else the kernel tells the
// guest.
#pragma once

#include "preload/judged_calls.h"
#include "tracer/record/task_state.h"

namespace drec {

JudgedCalls calls_that_mark_streams();

// Adds to the recorder's `uncut_streams`, before the call is made.
void mark_uncut_stream(StoppedGuest& guest, const InCall& call);

}  // namespace drec
