// Taking hold of a task that has just executed a program.
#pragma once

#include <memory>

#include "tracer/record/task_state.h"

namespace drec {

// Gives the task the runtime, the traps and drec's vDSO, and opens its stream with the maps, the
// first stack and the registers. It then has the turn of a new domain.
Result<> start_program(Recorder& recorder, RecordedTask& task, StoppedTask& stopped);

}  // namespace drec
