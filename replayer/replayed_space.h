// One stream while it is replayed.
#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "hashcheck/running_digest.h"
#include "replayer/host_process.h"
#include "replayer/replayed_files.h"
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

class ReplayedSpace {
 public:
  ReplayedSpace(HostProcess process, item::StartProgram program, const ReplayedFiles& files);

  AddressSpaceView view() const;
  // The running digest is brought up to date. Returns the pages that have changed.
  Result<std::vector<item::Position::Page>> update_digest();

  // Goes on in a fork of the host process.
  void replace_host(HostProcess fork);

  // A search keeps its own time, for which it needs the host stopped at every tick.
  void begin_search();
  void end_search();

  // From any thread.
  void tick();

  HostProcess host;
  CoreSharing cores;
  TimeBudget budget;
  SpaceState state;
  RunningDigest digest;
  std::set<GuestAddress> pages_that_upset_jumps;  // Where searches have wasted time on one.

 private:
  const ReplayedFiles& files_;
  bool asked_for_tracking_ = false;
  std::mutex mutex_;  // Against the ticker.
  bool searching_ = false;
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
