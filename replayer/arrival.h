// Running a replayed guest to the next thing that it cannot do by itself.
#pragma once

#include <csignal>
#include <string>
#include <variant>

#include "replayer/replayed_space.h"
#include "tracer/control/x86_64/call_state.h"

namespace drec {

struct AtCall {
  CallSite site;
  // Set if the runtime matched the call and then faulted, with its inputs perhaps overwritten.
  std::optional<EventHash> matched{};
};

struct AtInstruction {
  item::Instruction instruction;  // With no results.
};

struct AtFault {
  siginfo_t info;
};

using Arrival = std::variant<AtCall, AtInstruction, AtFault>;

// Afterwards the task has the guest's own registers, even if it stopped inside the runtime.
Result<Arrival> run_to_next_event(ReplayedSpace& space);

std::string describe(const Arrival& arrival, const RemoteMemory& memory);

}  // namespace drec
