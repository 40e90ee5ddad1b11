// The kernel's timers run in real time. Once one has expired, the virtual clock must show that time
// too, or the guest would set it again and again.
#pragma once

#include "tracer/record/steady/steady_state.h"
#include "tracer/record/task_state.h"

namespace drec {

void plan_timer(const StoppedGuest& guest, InCall& call);
void follow_timer(const StoppedGuest& guest, const Call& call, std::int64_t result);

void catch_up_with_timers(SteadyProcess& process);

}  // namespace drec
