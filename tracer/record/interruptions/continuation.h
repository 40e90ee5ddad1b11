// Going on with a call that only woke because the task is traced. Natively the kernel drops an
// ignored signal when it is sent. For a tracer it queues the signal, and the call returns early.
//
// The supervisor then issues the rest of the call, with the time or the bytes that are left, and
// with the ignored signals blocked. The guest and the log see one call.
#pragma once

#include <optional>

#include "tracer/record/task_state.h"

namespace drec {

// The call's result, or nothing if the call goes on. Its `interruption` is then up to date.
using CallEnd = std::optional<std::int64_t>;

enum class ReturnSeen {
  kAtExitStop,  // If a signal has woken the call, its stop is still to come.
  kAtSignal,
};

SignalSet ignored_signals(const StoppedGuest& guest);

// Sends the task to the gate for the first time.
Result<> issue_planned(StoppedGuest& guest, InCall& call);

Result<> follow_entry(StoppedGuest& guest, InCall& call);

// What was issued has returned.
Result<CallEnd> follow_return(StoppedGuest& guest, InCall& call, std::int64_t result,
                              ReturnSeen seen);

// These two are for a call with an `interruption`.
// An ignored signal has come. The task may be made to run, which drops the signal.
Result<CallEnd> go_on_with_call(StoppedGuest& guest, InCall& call);
// A signal that stops the guest has come. That wakes a call natively too, but not a steady one.
CallEnd follow_stop(const StoppedGuest& guest, InCall& call);

// Before the task leaves the call.
Result<> restore_own_mask(StoppedGuest& guest, InCall& call);

// The mask that is in force during the call, if it brings its own.
std::optional<SignalSet> temporary_mask(const StoppedGuest& guest, const InCall& call);

}  // namespace drec
