// The calls that do the rest of a call which has returned with a part of its work done.
#pragma once

#include <optional>

#include "tracer/record/task_state.h"

namespace drec {

// What the call was asked to move, in the unit of its result.
std::uint64_t requested_count(const StoppedGuest& guest, const InCall& call);

// Whether `result` counts some, but not all, of what the call was asked to move.
bool is_partial(const StoppedGuest& guest, const InCall& call, std::int64_t result);

// The call, cut to its first `count` bytes. Nothing if they lie in too many buffers. Not for
// recvmsg, whose header the kernel writes to.
std::optional<Call> first_part(const StoppedGuest& guest, const InCall& call, std::uint64_t count);

// Sets the call's `pieces`, for the partial result that is its `interruption`. It may make the task
// run.
Result<> plan_pieces(StoppedGuest& guest, InCall& call);

// Nothing, if the call would natively end here.
std::optional<Call> next_piece(StoppedGuest& guest, InCall& call);

// That piece has returned a positive `count`.
Result<> count_piece(StoppedGuest& guest, InCall& call, std::uint64_t count);

}  // namespace drec
