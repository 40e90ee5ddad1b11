// The mix of one run. Each run leaves most means out, since they hide each other's bugs and cost
// time.
#pragma once

#include <cstdint>
#include <span>

#include "base/steady_clock.h"
#include "tracer/record/chaos/chaos_run.h"
#include "tracer/record/chaos/experience.h"
#include "tracer/record/chaos/script.h"

namespace drec {

struct Temper {
  ChaosScript script;            // Without pauses.
  PerFamily<double> pauses{};    // How many to aim for.
  unsigned breakpoint_hits = 0;  // After so many, a breakpoint goes.
  bool reaches_installed_code = false;
};

// `duration` is that of a run, or 0.
Temper temper_for(std::uint64_t seed, Duration duration);

// Decides at each point whether the task pauses.
class PausePicker {
 public:
  struct Offer {
    Point point;
    Family family = Family::kCalls;
    double weight = 1;  // Of its first pass.
    bool can_tear = false;
  };

  PausePicker(std::uint64_t seed, const Temper& temper, Experience& experience);

  std::optional<Pause> pick(const Offer& offer);
  // At the end of the run.
  void share_experience(std::span<const TakenPause> taken) const;

 private:
  std::uint64_t seed_;
  PerFamily<double> pauses_;
  PerFamily<double> expected_weights_{};
  PerFamily<double> weights_{};
  Experience& experience_;
  PerFamily<bool> is_affordable_{};
  std::size_t limit_ = 0;
  SteadyClock::time_point start_ = SteadyClock::now();
};

}  // namespace drec
