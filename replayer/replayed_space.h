// One stream while it is replayed.
#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "hashcheck/running_digest.h"
#include "replayer/core_sharing.h"
#include "replayer/guest_tasks.h"
#include "replayer/host_process.h"
#include "replayer/inspect/stack.h"
#include "replayer/replayed_files.h"
#include "replayer/time_budget.h"
#include "tracer/control/file_mappings.h"

namespace drec {

// All that the supervisor knows of a replayed address space. It is a plain value: with a fork of
// the host process it makes a checkpoint.
struct SpaceState {
  GuestTasks tasks{};
  std::uint64_t chain = 0;
  std::uint64_t events = 0;
  item::CpuTime cpu_time{};
  FileMappings mappings{};
  std::optional<std::uint32_t> pinned_core{};

  SpaceState inherited_by_fork() const {
    return {.mappings = mappings, .pinned_core = pinned_core};
  }
};

// The mappings of files, which stay open as long as this does.
struct LoadedFiles {
  std::vector<LoadedFile> mappings;
  std::vector<std::shared_ptr<const ReplayedFile>> held;
};

class ReplayedSpace {
 public:
  ReplayedSpace(HostProcess process, SpaceState initial, CoreSeat& core_seat,
                const ReplayedFiles& files);
  ~ReplayedSpace() { seat.set_host(std::nullopt, std::nullopt); }

  AddressSpaceView view() const;
  LoadedFiles loaded_files() const;
  // The running digest is brought up to date. Returns the pages that have changed.
  Result<std::vector<item::Position::Page>> update_digest();

  // Goes on in a fork of the host process.
  void replace_host(HostProcess fork);

  void pin_to_core(std::uint32_t core);

  // A search keeps its own time, for which it needs the host stopped at every tick.
  void begin_search();
  void end_search();

  // From any thread.
  void tick();
  void kill_host();

  HostProcess host;
  CoreSeat& seat;
  TimeBudget budget;
  SpaceState state;
  RunningDigest digest;
  BySlotKind<bool> checked_slots{};
  std::set<GuestAddress> pages_that_upset_jumps;  // Where searches have wasted time on one.

 private:
  const ReplayedFiles& files_;
  bool asked_for_tracking_ = false;
  std::mutex mutex_;  // Against the ticker.
  bool searching_ = false;
};

// How the replay differed from the log. The task's registers show where.
struct Mismatch {
  std::uint64_t event = 0;  // Counted from 1 within its stream.
  std::string kind;         // As in Divergence.
  std::string recorded;
  std::string replayed;
};

// Nothing, if the replay did what the log says.
using Comparison = std::optional<Mismatch>;

}  // namespace drec
