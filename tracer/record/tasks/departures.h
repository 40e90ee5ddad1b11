// How tasks leave an address space: by exit, by a signal, or by exec.
//
// The kernel writes to a task's futexes after its last stop. So dying takes the turn, and the next
// task gets it only when the death is complete and those words are in the log.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

bool has_live_sibling(const RecordedTask& task);

// For exit, exit_group and exec.
Result<CallPlan> plan_departure(StoppedGuest& guest, const Row& row, const Call& call);

// At the Exiting stop. The task is resumed, or else parked until it has the turn.
Result<> let_die(Recorder& recorder, RecordedTask& task, StoppedTask stopped);

// Each removes the task. The first thread dies last, and takes its process with it.
Result<> follow_death(Recorder& recorder, RecordedTask& task, const TaskDied& death);

// At the Execed stop. Afterwards the task is Starting, and has the id of its process.
Result<> follow_exec(Recorder& recorder, RecordedTask& task);

}  // namespace drec
