// What a guest is told of the time, of its use of the machine, and of its core.
#pragma once

#include "tracer/record/steady/virtual_clock.h"
#include "tracer/record/task_state.h"

namespace drec {

// The guest looks at its clock.
const VirtualClock& look_at_clock(const StoppedGuest& guest);

// The lowest that the task may run on.
std::uint32_t steady_core(const StoppedGuest& guest);

// Returns the call's result as the guest is to see it.
std::int64_t replace_readings(const StoppedGuest& guest, const Call& call, std::int64_t result);

// As the kernel would report it for that much work.
void replace_usage(const StoppedGuest& guest, std::uint64_t address, Duration cpu_time);

}  // namespace drec
