// Runs a guest's current task from the code cache. Between calls the task has the guest's own
// registers, and stands in the guest's own code.
#pragma once

#include <optional>
#include <vector>

#include "replayer/arrival.h"
#include "replayer/timeline/code_cache.h"
#include "replayer/timeline/watch_hits.h"
#include "tracer/control/x86_64/debug_registers.h"

namespace drec {

struct RunEnd {
  enum class Kind {
    kAtInstruction,  // A step is done, or a breakpoint or watchpoint was hit.
    kOutOfTicks,     // The next instruction would tick.
    kAtHookTrap,     // The task is at the hooked instruction, or midway through it.
    kMidway,         // A repeated instruction has the rounds left that were asked for.
    kAtEvent,        // The next instruction traps.
  };
  Kind kind = Kind::kAtInstruction;
  std::optional<Watchpoint> hit{};
  // For a call that needs no second run to be checked.
  std::optional<Arrival> arrival{};
};

// The code that CodeCache::set_hook() leads to.
struct Hook {
  GuestAddress instruction;
  GuestAddress trap;  // The ip after its trap.
};

class Runner {
 public:
  // It counts in `ticks`.
  Runner(ReplayedSpace& space, CodeCache& cache, const Patches& patches, std::uint64_t& ticks)
      : space_(space), cache_(cache), guest_(space.host, patches), ticks_(ticks) {}

  ReplayedSpace& space() const { return space_; }
  CodeCache& cache() const { return cache_; }

  void note_map_change() { guest_.note_map_change(); }
  Result<GuestInstruction> decode(GuestAddress address) { return cache_.decode(guest_, address); }

  // Until the next call. Give it none before the guest runs in any other way.
  void watch(Watchpoints watchpoints);
  void stop_checking_accesses() {
    watch({});
    cache_.check_accesses(CheckedAccesses::kNone, true);
  }
  void set_hook(std::optional<Hook> hook);

  // It stops at once if it stands at a breakpoint.
  Result<RunEnd> run(std::uint64_t tick_limit);
  // One instruction, whatever breakpoint or hook it has.
  Result<RunEnd> step(std::uint64_t tick_limit, std::optional<std::uint64_t> rounds_left = {});

 private:
  // Why the host stopped. Unless it is at a tail or watched, it has the guest's registers again.
  struct Pause {
    enum class Kind { kBetweenInstructions, kAtSpot, kAtHookTrap, kAtTail, kWatched };
    Kind kind = Kind::kBetweenInstructions;
    Spot::Kind spot{};
    const Translated* translated = nullptr;
  };

  StoppedTask& task() const { return space_.host.task(); }
  RunState& state() const { return run_state_of(space_.host.runtime()); }

  void watch_in_software();
  // Divides them among the counters, so that the instruction at `ip` gets at least one.
  void grant_ticks(GuestAddress ip, std::uint64_t tick_limit);
  // With `stepped`, no further than to its tail.
  Result<Pause> execute(GuestAddress from, const Translated* stepped);
  Result<std::optional<Pause>> interpret(const siginfo_t& signal, const Translated* stepped);
  Result<Pause> finish_computed_jump(Registers registers);
  void leave_cache(Registers registers, GuestAddress ip, std::uint16_t borrowed = 0) const;

  Result<RunEnd> finish_watched(const Translated& translated);
  Result<RunEnd> complete(const GuestInstruction& instruction, const Translated& translated,
                          GuestAddress from);
  Result<RunEnd> step_translated(const GuestInstruction& instruction, std::uint64_t tick_limit);
  Result<RunEnd> step_aside(const GuestInstruction& instruction);
  Result<RunEnd> stop_at_event();

  ReplayedSpace& space_;
  CodeCache& cache_;
  GuestCode guest_;
  std::uint64_t& ticks_;
  TickCounters granted_{};
  std::array<double, std::tuple_size_v<TickCounters>> recent_use_{};
  std::optional<Hook> hook_;
  std::optional<std::vector<Watchpoint>> watchpoints_;
  std::vector<WatchedBytes> in_hardware_;
};

}  // namespace drec
