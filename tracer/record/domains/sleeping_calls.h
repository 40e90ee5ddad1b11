// Letting others have the turn while a task is in a call.
//
// Most calls sleep without the turn, with their writes diverted. One that cannot, for the size of
// its buffers or for what it changes, is attempted under the turn. If it blocks, the end of its
// slice interrupts it. The task then waits without the turn, and makes another attempt.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// These two may make the task run calls of drec's.
// Before the call is planned. See StoppedGuest::place_for_call().
Result<> reserve_call_memory(StoppedGuest& guest, const Row& row);
// Before it is issued.
Result<> prepare_to_sleep(StoppedGuest& guest, const InCall& call);

// At the call's entry stop. Afterwards the task's `idle_from` says when it can spare the turn.
Result<> let_sleep(StoppedGuest& guest, InCall& call);

// In place of that: the task sleeps for a moment, and then enters the call again.
Result<> put_off(StoppedGuest& guest, InCall& call);

// At its exit stop, under the turn. Returns the result as the guest is to see it.
std::int64_t wake_from_sleep(StoppedGuest& guest, InCall& call, std::int64_t result);

}  // namespace drec
