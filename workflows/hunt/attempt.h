// One run of a hunt.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "drec/hunt.h"
#include "tracer/record/chaos/chaos_run.h"
#include "workflows/hunt/frozen_stack.h"
#include "workflows/runs/trial.h"

namespace drec::hunting {

// All that is done to a run. Without any of it, the run is a plain recording.
struct Recipe {
  std::optional<ChaosScript> script{};
  std::optional<std::uint64_t> short_io_seed{};
};

struct Attempt {
  bool has_failed() const { return trial.ending != Ending{}; }

  Trial trial;
  std::vector<std::string> kinds{};  // That were tried, as RunsOfKind names them.
  Recipe recipe{};                   // What was in fact done.
  std::vector<TakenPause> pauses{};
  std::vector<FrozenStack> stacks{};  // One for each pause.
  Duration own_time{};                // Without what drec has held it back.
  std::string last_output{};
};

// For any thread.
class Runner {
 public:
  Runner(const HuntOptions& options, const Sandbox* sandbox)
      : options_(options), sandbox_(sandbox) {}

  Result<Attempt> run_seeded(std::uint64_t seed, Duration timeout);
  Result<Attempt> follow(const Recipe& recipe, Duration timeout);

  bool is_stopped() const { return options_.campaign.stop.stop_requested(); }
  Duration usual_duration() const { return experience_.duration(); }

 private:
  Result<Attempt> run(std::optional<ChaosRun> chaos, std::optional<std::uint64_t> short_io_seed,
                      Duration timeout);

  const HuntOptions& options_;
  const Sandbox* sandbox_;
  Experience experience_;
};

}  // namespace drec::hunting
