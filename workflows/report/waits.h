// What a thread that is in a call waits for.
#pragma once

#include "drec/report.h"
#include "workflows/report/stopped_process.h"

namespace drec::reporting {

struct ExplainedWait {
  ThreadWait wait;
  std::optional<int> only_waker{};  // The wait has no end but by this thread.
};

ExplainedWait explain_wait(const StoppedProcess& process, const ThreadReport& thread,
                           const Call& call);

}  // namespace drec::reporting
