// The slow path: a call that the supervisor issues from the gate, and records.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// If so, rax holds the call's result, and whatever stopped the task may also have woken the call.
bool has_just_left_gate(const Registers& registers);

// The task has trapped at `site`. Afterwards it is in the call, or already past it.
Result<> start_call(StoppedGuest& guest, const CallSite& site);

// The runtime has given a call up. Starts it, or finishes it if the kernel has run it.
Result<> take_over_call(StoppedGuest& guest, const CallInRuntime& call);

// A signal has stopped the task inside the runtime. Afterwards the task is past the call or, if
// that has yet to run or to be restarted, in it. It is not made to run, which would lose the
// signal.
Result<> take_over_at_signal(StoppedGuest& guest, const CallInRuntime& call);

// The task has stopped for a signal that needs no record, since it is ignored or only stops the
// guest. `call` is what the stop found in the runtime.
Result<> outlast_unseen_signal(StoppedGuest& guest, SignalEffect effect,
                               const std::optional<CallInRuntime>& call);

// The same for an Interrupted stop. SIGCONT brings one even if the task blocks that signal.
Result<> outlast_interruption(StoppedGuest& guest);

// For every entry stop. A call that goes on gets its signal mask back here.
Result<> handle_call_entry(StoppedGuest& guest);

// Afterwards the task is past the call, or still in it if a signal may have ended it early. It is
// not made to run then.
Result<> handle_call_exit(StoppedGuest& guest, std::int64_t result);

// A signal ends the call that the task is in. Puts the task at its own site, where delivering the
// signal restarts the call or makes it fail, as it would natively. A call that has done a part of
// its work returns that count.
Result<> interrupt_call(StoppedGuest& guest);

// Lets other items come between the start of the task's call and its record. Once is enough.
void log_call_entry(RecordedTask& task);

// That, and what a call that has been woken and goes on has written by now.
void log_call_so_far(RecordedTask& task);

// Logs an exec or exit that has succeeded, and has taken the address space with it.
Result<> log_final_call(RecordedTask& task);

}  // namespace drec
