// Telling whether anything could still happen while some tasks are paused.
#pragma once

#include "tracer/record/clocks/time_values.h"
#include "tracer/record/recorder.h"

namespace drec {

// Whether every task is paused or asleep, and none has a time-out that could end within `span`.
bool are_all_idle(const Recorder& recorder, Duration span);

}  // namespace drec
