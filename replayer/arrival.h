// Running a replayed guest to the next thing that it cannot do by itself.
#pragma once

#include <csignal>
#include <string>
#include <variant>

#include "replayer/replayed_space.h"
#include "tracer/control/x86_64/call_state.h"
#include "tracer/control/x86_64/traps.h"

namespace drec {

struct AtCall {
  CallSite site;
  // Set if the runtime matched the call and then faulted, with its inputs perhaps overwritten.
  std::optional<EventHash> matched{};
};

struct AtInstruction {
  TrappedInstruction trapped;
};

struct AtFault {
  siginfo_t info;
};

// It has used up its TimeBudget, and has reached nothing.
struct Overdue {};

using Arrival = std::variant<AtCall, AtInstruction, AtFault, Overdue>;

// Afterwards the task has the guest's own registers, even if it stopped inside the runtime.
Result<Arrival> run_to_next_event(ReplayedSpace& space);

// The same for a stop that has happened. Nothing, if that is none of the guest's doing.
Result<std::optional<Arrival>> interpret_stop(HostProcess& host, const Stop& stop);

std::string describe(const Arrival& arrival, const RemoteMemory& memory);

}  // namespace drec
