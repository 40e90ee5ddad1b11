#include "workflows/hunt/reduction.h"

#include <algorithm>
#include <functional>

#include "base/dice.h"
#include "base/error.h"
#include "base/steady_clock.h"
#include "workflows/hunt/explanation.h"
#include "workflows/report/own_code.h"

namespace drec::hunting {
namespace {

using namespace std::chrono_literals;

// Other processes run as they please, so a recipe does not always give the same run. One failure
// may be chance, so it takes two.
constexpr int kFailuresToBelieve = 2;
constexpr int kPassesToGiveUp = 4;
constexpr int kPassesToKeepAPart = 2;

// Some ways to a failure are long, or depend on an instant. Another run may show a plainer one.
constexpr int kMostWays = 4;

using Simplification = std::function<void(Recipe&)>;

// Each takes one thing away.
std::vector<Simplification> simplifications_of(const Recipe& recipe) {
  std::vector<Simplification> all;
  if (recipe.short_io_seed) all.emplace_back([](Recipe& less) { less.short_io_seed.reset(); });
  if (!recipe.script) return all;
  const ChaosScript& script = *recipe.script;
  if (script.midnight) all.emplace_back([](Recipe& less) { less.script->midnight.reset(); });
  if (script.order == Order::kRestless) {
    all.emplace_back([](Recipe& less) { less.script->order = Order::kByPriority; });
  }
  for (const Pause& pause : script.pauses) {
    all.emplace_back([point = pause.at](Recipe& less) {
      std::erase_if(less.script->pauses, [&](const Pause& one) { return one.at == point; });
    });
  }
  if (script.order != Order::kByAge) {
    all.emplace_back([](Recipe& less) { less.script->order = Order::kByAge; });
  }
  if (script.layout_seed) all.emplace_back([](Recipe& less) { less.script->layout_seed.reset(); });
  for (const Pause& pause : script.pauses) {
    if (!pause.reads_last_instant) continue;
    all.emplace_back([point = pause.at](Recipe& less) {
      for (Pause& one : less.script->pauses) one.reads_last_instant &= one.at != point;
    });
  }
  // A pause at the point itself is easier to tell.
  for (const Pause& pause : script.pauses) {
    if (pause.steps == 0 || pause.tears) continue;
    all.emplace_back([point = pause.at](Recipe& less) {
      for (Pause& one : less.script->pauses) one.steps = one.at == point ? 0 : one.steps;
    });
  }
  return all;
}

struct Failed {
  Attempt attempt;
  Symptom symptom;
};

struct Obscurity {
  bool depends_on_instants = false;
  std::size_t pauses = 0;
  std::size_t pauses_outside_own_code = 0;

  auto operator<=>(const Obscurity&) const = default;
  bool is_plain() const {
    return !depends_on_instants && pauses <= 1 && pauses_outside_own_code == 0;
  }
};

Obscurity obscurity_of(const Attempt& attempt) {
  const auto is_outside = [](const FrozenStack& task) {
    return !reporting::find_own_frame(task.unwind());
  };
  return {attempt.recipe.script && attempt.recipe.script->order == Order::kRestless,
          attempt.pauses.size(),
          static_cast<std::size_t>(std::ranges::count_if(attempt.stacks, is_outside))};
}

class Reduction {
 public:
  Reduction(Runner& runner, const Symptom& found, ReductionLimits limits,
            const CampaignOptions& options)
      : runner_(runner), found_(found), options_(options), limits_(limits) {
    const Duration usual = runner.usual_duration();
    // Whether it hangs shows long before the user's limit.
    if (found.failure.ending.kind == Ending::Kind::kTimedOut && usual > 0s) {
      timeout_ = std::min<Duration>(timeout_, 100ms + 5 * usual);
    }
  }

  Result<std::optional<Symptom>> run(const Recipe& first) {
    std::optional<Failed> best = DREC_TRY(find_plainest_way(first));
    if (best && timeout_ != limits_.timeout) {
      timeout_ = limits_.timeout;
      limits_.end = SteadyClock::time_point::max();
      best = DREC_TRY(repeat(best->attempt.recipe, 1, kPassesToGiveUp));
    }
    if (!best) return {std::nullopt};
    best->symptom.failure.perturbations = explain(best->attempt);
    best->symptom.failure.minimal = true;
    return std::optional{std::move(best->symptom)};
  }

 private:
  bool is_over() const { return runner_.is_stopped() || SteadyClock::now() > limits_.end; }

  Result<std::optional<Failed>> find_plainest_way(const Recipe& first) {
    std::optional<Failed> best;
    Obscurity least;
    std::optional<Recipe> recipe = first;
    const Duration patience = std::clamp<Duration>(4 * found_.failure.first_seen, 1s, 20s);
    std::optional<SteadyClock::time_point> end_of_search;
    for (int ways = 0; recipe;) {
      if (std::optional<Failed> way = DREC_TRY(shrink(*recipe))) {
        if (const Obscurity obscurity = obscurity_of(way->attempt); !best || obscurity < least) {
          best = std::move(way);
          least = obscurity;
        }
        if (++ways == kMostWays || least.is_plain()) break;
      }
      if (!end_of_search) end_of_search = SteadyClock::now() + patience;
      recipe = DREC_TRY(search(*end_of_search));
    }
    return best;
  }

  Result<std::optional<Recipe>> search(SteadyClock::time_point end) {
    while (SteadyClock::now() < end && !is_over()) {
      Attempt attempt = DREC_TRY(runner_.run_seeded(dice_.next(), timeout_));
      if (std::optional<Failed> failed = DREC_TRY(if_alike(std::move(attempt)))) {
        return std::optional{std::move(failed->attempt.recipe)};
      }
    }
    return {std::nullopt};
  }

  // Nothing if the failure does not come again, or if the time runs out first.
  Result<std::optional<Failed>> shrink(const Recipe& recipe) {
    std::optional<Failed> last = DREC_TRY(repeat(recipe, kFailuresToBelieve, kPassesToGiveUp));
    if (!last) return last;
    const auto parts_left = [&] { return simplifications_of(last->attempt.recipe).size(); };
    for (std::size_t parts_before = SIZE_MAX; parts_left() < parts_before;) {
      parts_before = parts_left();
      for (const Simplification& simplify : simplifications_of(last->attempt.recipe)) {
        Recipe less = last->attempt.recipe;
        simplify(less);
        if (simplifications_of(less).size() >= parts_left()) continue;  // That part has gone.
        auto failed = DREC_TRY(repeat(less, kFailuresToBelieve, kPassesToKeepAPart));
        if (failed) last = std::move(failed);
      }
    }
    if (DREC_TRY(fails_from_being_watched(last->attempt)) || is_over()) last.reset();
    return last;
  }

  // A breakpoint widens a window too, and would make its pause seem needed.
  Result<bool> fails_from_being_watched(const Attempt& attempt) {
    // A signal that came during a pause has landed just where the explanation says.
    const auto took_signal = [](const TakenPause& pause) { return pause.signal != 0; };
    if (!attempt.recipe.script || std::ranges::all_of(attempt.pauses, took_signal)) return false;
    Recipe recipe = attempt.recipe;
    for (Pause& pause : recipe.script->pauses) pause.at.pass = 0;
    for (int run = 0; run < kPassesToKeepAPart && !is_over(); ++run) {
      if (DREC_TRY(if_alike(DREC_TRY(runner_.follow(recipe, timeout_))))) return true;
    }
    return false;
  }

  // The pauses that a failing run does not reach are dropped.
  Result<std::optional<Failed>> repeat(Recipe recipe, int failures_wanted, int passes_allowed) {
    for (int failures = 0; passes_allowed > 0 && !is_over();) {
      const std::size_t pauses = recipe.script ? recipe.script->pauses.size() : 0;
      // Watching alone slows a guest down, which is a perturbation too.
      if (recipe.script && pauses == 0) recipe.script->watched.reset();
      auto failed = DREC_TRY(if_alike(DREC_TRY(runner_.follow(recipe, timeout_))));
      if (!failed) {
        --passes_allowed;
      } else if (failed->attempt.pauses.size() < pauses) {
        recipe = failed->attempt.recipe;
        failures = 0;
      } else if (++failures == failures_wanted) {
        return failed;
      }
    }
    return {std::nullopt};
  }

  Result<std::optional<Failed>> if_alike(Attempt attempt) {
    if (runner_.is_stopped() || attempt.trial.ending != found_.failure.ending)
      return {std::nullopt};
    Symptom symptom = DREC_TRY(examine(attempt, options_));
    if (symptom.signature != found_.signature) return {std::nullopt};
    return std::optional<Failed>{{std::move(attempt), std::move(symptom)}};
  }

  Runner& runner_;
  const Symptom& found_;
  const CampaignOptions& options_;
  ReductionLimits limits_;
  Duration timeout_ = limits_.timeout;
  Dice dice_{fresh_seed()};
};

}  // namespace

Result<std::optional<Symptom>> reduce(Runner& runner, const Recipe& recipe, const Symptom& found,
                                      ReductionLimits limits, const CampaignOptions& options) {
  return Reduction{runner, found, limits, options}.run(recipe);
}

}  // namespace drec::hunting
