#include "workflows/hunt/reduction.h"

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "base/steady_clock.h"
#include "workflows/hunt/explanation.h"

namespace drec::hunting {
namespace {

using namespace std::chrono_literals;

// Other processes run as they please, so a recipe does not always give the same run.
constexpr int kTriesToRepeat = 6;
constexpr int kTriesToDrop = 2;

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
  // A pause at the point itself is easier to tell.
  for (const Pause& pause : script.pauses) {
    if (pause.steps == 0 || pause.tears) continue;
    all.emplace_back([point = pause.at](Recipe& less) {
      for (Pause& one : less.script->pauses) one.steps = one.at == point ? 0 : one.steps;
    });
  }
  return all;
}

class Reduction {
 public:
  Reduction(Runner& runner, const Symptom& found, Duration timeout, const CampaignOptions& options)
      : runner_(runner), found_(found), options_(options), timeout_(timeout) {
    const Duration usual = runner.usual_duration();
    // Whether it hangs shows long before the user's limit.
    if (found.failure.ending.kind == Ending::Kind::kTimedOut && usual > 0s) {
      timeout_ = std::min<Duration>(timeout, 200ms + 5 * usual);
    }
    end_ = SteadyClock::now() + std::max<Duration>(20s, 50 * usual);
  }

  Result<std::optional<Symptom>> run(Recipe recipe, Duration full_timeout) {
    recipe_ = std::move(recipe);
    bool has_shrunk = DREC_TRY(fails_with(recipe_, kTriesToRepeat));
    if (!has_shrunk) return {std::nullopt};
    while (has_shrunk && !is_over()) has_shrunk = DREC_TRY(drop_what_can_go());
    const bool is_minimal = !is_over();

    if (timeout_ != full_timeout) {
      timeout_ = full_timeout;
      end_ = SteadyClock::time_point::max();
      if (!DREC_TRY(fails_with(recipe_, kTriesToRepeat))) return {std::nullopt};
    }
    symptom_->failure.perturbations = explain(*attempt_);
    symptom_->failure.is_minimal = is_minimal;
    return std::move(symptom_);
  }

 private:
  bool is_over() const { return runner_.is_stopped() || SteadyClock::now() > end_; }

  // False if nothing can.
  Result<bool> drop_what_can_go() {
    const std::size_t count = simplifications_of(recipe_).size();
    for (const Simplification& simplify : simplifications_of(recipe_)) {
      Recipe less = recipe_;
      simplify(less);
      if (simplifications_of(less).size() >= simplifications_of(recipe_).size()) continue;
      DREC_TRY(fails_with(less, kTriesToDrop));
    }
    return simplifications_of(recipe_).size() < count;
  }

  // If so, what that run did becomes the recipe. It lacks the pauses that were not reached.
  Result<bool> fails_with(const Recipe recipe, int tries) {
    for (; tries > 0 && !is_over(); --tries) {
      Attempt attempt = DREC_TRY(runner_.follow(recipe, timeout_));
      if (runner_.is_stopped() || attempt.trial.ending != found_.failure.ending) continue;
      Symptom symptom = DREC_TRY(examine(attempt, options_));
      if (symptom.signature != found_.signature) continue;
      recipe_ = attempt.recipe;
      attempt_ = std::move(attempt);
      symptom_ = std::move(symptom);
      return true;
    }
    return false;
  }

  Runner& runner_;
  const Symptom& found_;
  const CampaignOptions& options_;
  Duration timeout_;
  SteadyClock::time_point end_;

  Recipe recipe_;
  std::optional<Attempt> attempt_;
  std::optional<Symptom> symptom_;
};

}  // namespace

Result<std::optional<Symptom>> reduce(Runner& runner, Recipe recipe, const Symptom& found,
                                      Duration timeout, const CampaignOptions& options) {
  return Reduction{runner, found, timeout, options}.run(std::move(recipe), timeout);
}

}  // namespace drec::hunting
