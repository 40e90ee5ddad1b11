// What chaos keeps for a recording, and for each task.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "tracer/control/code/race_sites.h"
#include "tracer/record/chaos/calendar.h"
#include "tracer/record/chaos/pauses.h"
#include "tracer/record/chaos/priority_scheduler.h"
#include "tracer/record/chaos/temper.h"

namespace drec {

// A store that an instruction has made, and that others are not to see yet.
struct TornStore {
  GuestAddress address;
  Bytes value;
};

struct ChaosTask {
  GuestAddress stack_start{};
  Range gap{};  // That the layout has reserved in its address space.
  bool is_newborn = false;
  bool has_breakpoints = false;  // Its address space.
  unsigned programs = 0;         // That it has started.
  std::map<PauseSite, std::uint32_t> passes{};
  std::optional<Action> last_call{};
  std::optional<Action> last_action{};  // At a breakpoint, since that call.
  std::optional<PauseSite>
      repeated_call{};  // It has paused before this one, and will make it again.

  // A pause that has been picked, and that the task is being led to. See pause_start.h.
  std::optional<TakenPause> coming{};
  unsigned steps_taken = 0;
  std::optional<GuestAddress> step_from{};
  std::optional<TornStore> before_store{};  // What the instruction that is to be torn has found.
  std::optional<TornStore> torn_store{};
};

// What a breakpoint's label is an index of.
struct WatchedSite {
  PauseSite site;  // Without a context.
  std::uint64_t file_version = 0;
  bool is_probe = false;  // It only shows that its function runs.
  std::string_view function{};
  RaceSite instruction{};
  unsigned hits = 0;
};

struct Chaos {
  // Without `directed`, it follows the options' seed.
  Chaos(const RecordOptions& options, ChaosRun* directed);

  bool has_spent_hits() const {
    return breakpoint_hits >= 500 + 4 * std::uint64_t{temper.breakpoint_hits};
  }

  ChaosRun own_run;
  Experience own_experience;
  ChaosRun& run;
  Experience& experience;
  const Temper temper;
  PausePicker picker;
  const Calendar calendar;
  ArmedTimers timers;
  Pauses pauses{run.taken, timers};
  PriorityScheduler* scheduler = nullptr;  // The recorder's.

  // Until a second task or a timer exists, only the clock and the layout can matter.
  bool has_company = false;
  bool is_calm = false;         // It makes no more pauses.
  JudgedCalls calls_of_others;  // Supervised for another reason.
  std::uint64_t points = 0;
  bool has_spent_points = false;
  std::uint64_t breakpoint_hits = 0;
  std::vector<WatchedSite> sites;

  Duration overhead{};
  std::optional<SteadyClock::time_point> last_short_slice;
};

}  // namespace drec
