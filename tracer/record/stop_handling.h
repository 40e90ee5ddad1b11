// What a task does next, after any stop of its life.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// The task has the turn, or is Starting. Afterwards it runs, or is parked, or is being killed.
// Without a `stop`, it has only been waiting for the turn.
Result<> go_on(Recorder& recorder, RecordedTask& task, StoppedTask& stopped,
               const std::optional<Stop>& stop);

}  // namespace drec
