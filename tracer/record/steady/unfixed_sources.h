// Noticing the noise that drec does not try to remove.
#pragma once

#include <csignal>

#include "tracer/record/task_state.h"

namespace drec {

// It is about to run a handler, or to end the process.
void note_signal(const StoppedGuest& guest, const siginfo_t& info);

// The guest has read from a regular file that has no blocks.
void note_generated_file(const StoppedGuest& guest, int descriptor);

void note_noisy_call(const StoppedGuest& guest, const Call& call, std::int64_t result);

}  // namespace drec
