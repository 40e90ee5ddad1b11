// The calls by which a guest installs a filter, or asks whether it has one.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

Result<CallPlan> plan_seccomp(StoppedGuest& guest, const Call& call);

}  // namespace drec
