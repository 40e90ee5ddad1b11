// A thread's stack from end to end, however deep.
#pragma once

#include <span>

#include "drec/report.h"
#include "workflows/report/stopped_process.h"

namespace drec::reporting {

struct TakenSignal {
  item::Signal signal;
  Registers registers;      // Of the code that it interrupted.
  std::uint64_t event = 0;  // Counted within its stream.
};

// Fills in the stack and what refers to it.
void take_stack(const StoppedProcess& process, const Registers& registers, ThreadReport& thread);

// The first of a thread's signals that it has not got over: it is still in the handler, or stands
// where the signal came. The latter counts only if the process `is_dying`.
const TakenSignal* find_unresolved(const StoppedProcess& process, const Registers& registers,
                                   std::span<const TakenSignal> signals, bool is_dying);

// Whether the fault hit the innermost frame itself, or the place for the next.
bool is_stack_overflow(const StoppedProcess& process, const TakenSignal& fault);
// `end_of_frame` is null if it is not known.
bool is_stack_overflow(const item::Signal& signal, const Registers& registers,
                       GuestAddress end_of_frame);

}  // namespace drec::reporting
