// Sleeps and time-outs. They last their real length, and one that runs out moves the virtual clock
// to its end.
//
// One that ends early takes no virtual time, so a loop that waits for a deadline would never get
// there if it were woken often enough. So real time counts after all if a handler has cut the wait
// short, or once the process has spent two seconds in such waits.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

void plan_timed_wait(const StoppedGuest& guest, InCall& call);
void follow_timed_wait(const StoppedGuest& guest, const InCall& call, std::int64_t result);

}  // namespace drec
