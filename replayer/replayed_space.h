// One stream while it is replayed.
#pragma once

#include <optional>
#include <string>

#include "replayer/host_process.h"
#include "replayer/time_budget.h"
#include "tracer/control/core_sharing.h"
#include "tracer/control/file_mappings.h"

namespace drec {

// All that the supervisor knows of a replayed address space. It is a plain value: with a fork of
// the host process it makes a checkpoint.
struct SpaceState {
  item::StartProgram program;
  std::uint64_t chain = 0;
  std::uint64_t events = 0;
  item::CpuTime cpu_time{};
  FileMappings mappings{};
  bool cpuid_faults = false;  // On this machine.
};

struct ReplayedSpace {
  ReplayedSpace(HostProcess process, item::StartProgram program)
      : host(std::move(process)),
        cores(host.tid()),
        budget(host.tid()),
        state{std::move(program)} {}

  HostProcess host;
  CoreSharing cores;
  TimeBudget budget;
  SpaceState state;
};

// How the replay differed from the log. The task's registers show where.
struct Mismatch {
  std::uint64_t event = 0;
  std::string kind;  // As in Divergence.
  std::string recorded;
  std::string replayed;
};

// Nothing, if the replay did what the log says.
using Comparison = std::optional<Mismatch>;

}  // namespace drec
