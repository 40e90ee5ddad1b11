// Completing reads and writes on pipes and stream sockets that natively would be short. The pieces
// are those of continuation.h.
//
// The other end may be waiting for the guest, so the supervisor interrupts a piece that gets
// nothing done for two seconds. It then waits no more on that file, in that direction.
#pragma once

#include <sys/stat.h>

#include "tracer/record/task_state.h"

namespace drec {

// After plan_pieces(): makes a read want all that it asked for. It may make the task run.
Result<> complete_short_read(StoppedGuest& guest, InCall& call);

// A piece has failed with EAGAIN. True if it was a write, and `call.issued` now waits for room.
bool wait_for_room(const StoppedGuest& guest, InCall& call);
bool is_waiting_for_room(const InCall& call);

// What is about to be issued may block, though natively the call would not.
void start_patience(const StoppedGuest& guest, InCall& call);

// Interrupts the pieces whose time is up. Returns when the next one's will be.
Domain::Clock::time_point keep_patience(Recorder& recorder, Domain::Clock::time_point now);

// Returns the result of a read or write as the guest is to see it.
std::int64_t follow_transfer(const StoppedGuest& guest, const InCall& call, const struct stat& file,
                             std::int64_t result);

}  // namespace drec
