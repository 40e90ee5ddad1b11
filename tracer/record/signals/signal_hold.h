// Keeping signals from a task for a moment.
//
// A signal that finds the task computing is held until the task reaches an event or a position. In
// a storm, the task gets a respite.
#pragma once

#include <csignal>
#include <optional>

#include "tracer/record/task_state.h"

namespace drec {

// Those that return an int return the signal to resume the task with, or 0.

// The task has stopped for the signal: in its own code, or anywhere if it has one held already.
Result<int> hold_signal(StoppedGuest& guest, const siginfo_t& info);

// The task has a signal held, and has taken a step or was interrupted.
Result<int> continue_hold(StoppedGuest& guest);

// The task stands at an event. Delivers the held signal, if there is one.
Result<int> release_at_event(StoppedGuest& guest);

// The task stands in its own code, and the held signal can wait no longer.
Result<int> release_at_position(StoppedGuest& guest);

// The task is about to run its own code, or to enter a call of the supervisor's. Starts a respite
// if it is owed one, which lasts at most until such an entry.
Result<bool> offer_respite(StoppedGuest& guest);
Result<> end_respite(StoppedGuest& guest);

// As it is in the kernel.
SignalSet mask_with_hold(const StoppedGuest& guest);

// When the task is to be interrupted for its hold, respite or preemption to go on or end.
std::optional<std::chrono::steady_clock::time_point> end_of_hold(const RecordedTask& task);

}  // namespace drec
