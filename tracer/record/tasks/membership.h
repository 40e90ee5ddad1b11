// Which tasks there are, and the address space that each is in.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// In no address space yet.
RecordedTask& add_task(Recorder& recorder, RecordedTask task);
void remove_task(Recorder& recorder, RecordedTask& task);

// For a task that is Starting. Opens its stream, in `domain` or else in a new one.
AddressSpace& begin_space(Recorder& recorder, RecordedTask& task, RemoteMemory memory,
                          GuestRuntime runtime, std::shared_ptr<Domain> domain);

void join_space(Recorder& recorder, RecordedTask& task, std::shared_ptr<AddressSpace> space);
void leave_space(Recorder& recorder, RecordedTask& task);

// Ends its stream, if no task is left in it.
void retire_if_empty(Recorder& recorder, AddressSpace& space);

// A replay could run far ahead of the processes that a stream starts, and have thousands alive at
// once. So a stream that starts another first waits for most of those that have ended.
void wait_for_ended_streams(Recorder& recorder, AddressSpace& space);

}  // namespace drec
