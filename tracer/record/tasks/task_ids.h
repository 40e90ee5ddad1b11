// Which task a guest means by an id. In a pid namespace of its own, its ids are not drec's.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// Null if no recorded task has the id.
RecordedTask* find_task(Recorder& recorder, LiveTid id);

// Null if no recorded task has the id in the namespace of `viewer`, or only one in a nested
// namespace.
RecordedTask* find_task(Recorder& recorder, RecordedTask& viewer, pid_t id);

// Whether it is in such a namespace.
bool has_own_ids(RecordedTask& task);

}  // namespace drec
