// All that a report needs from the memory and the registers of one process.
#pragma once

#include <map>
#include <vector>

#include "workflows/report/thread_stack.h"

namespace drec::reporting {

// The last few crash signals of each thread, in order.
using TakenSignals = std::map<RecordedTid, std::vector<TakenSignal>>;

struct Snapshot {
  std::vector<ThreadReport> threads;  // In the order of their starts.
  std::map<int, int> only_wakers;     // See ExplainedWait.
  std::optional<int> acting_thread;   // It crashed, reported, or ended the process.
  std::optional<TakenSignal> crash;   // That thread's stack then starts where the signal came.
  bool is_stack_overflow = false;
  std::optional<StackFrame> allocation;  // The own frame of a leak.
};

struct Circumstances {
  const TakenSignals& signals;
  std::map<RecordedTid, Call> open_calls;
  std::optional<RecordedTid> acting_thread;
  bool is_end = false;
  std::span<const GuestAddress> allocation;
};

Snapshot take_snapshot(const StoppedProcess& process, const Circumstances& circumstances);

}  // namespace drec::reporting
