#include "workflows/hunt/attempt.h"

#include <algorithm>

#include "base/dice.h"
#include "base/error.h"
#include "tracer/record/faults/seeded_faults.h"

namespace drec::hunting {
namespace {

class ShortIo final : public FaultPolicy {
 public:
  explicit ShortIo(std::uint64_t seed) : seeded_({.short_io = true}, Leeway::kHealthyLinux, seed) {}

  bool has_cut_a_call() const { return has_cut_a_call_; }

  Leeway leeway() const override { return seeded_.leeway(); }
  bool wants(Fault::Kind kind, std::string_view call) const override {
    return seeded_.wants(kind, call);
  }
  std::optional<Fault> choose(const TaskSight& task, const Occasion& occasion) override {
    const std::optional<Fault> fault = seeded_.choose(task, occasion);
    has_cut_a_call_ |= fault.has_value();
    return fault;
  }

 private:
  SeededFaults seeded_;
  bool has_cut_a_call_ = false;
};

std::vector<std::string> kinds_of(const Recipe& recipe) {
  if (!recipe.script) return {"plain"};
  const ChaosScript& script = *recipe.script;
  std::vector<std::string> kinds;
  for (const auto& [applies, kind] : std::initializer_list<std::pair<bool, const char*>>{
           {script.order != Order::kByAge, "priorities"},
           {script.order == Order::kRestless, "switches"},
           {script.watches(Family::kSwitches), "starvation"},
           {script.watches(Family::kCalls), "calls"},
           {script.watches(Family::kLocks), "locks"},
           {script.watches(Family::kCode), "code"},
           {script.watches_clocks(), "clock"},
           {script.midnight.has_value(), "midnight"},
           {script.layout_seed.has_value(), "layout"},
           {recipe.short_io_seed.has_value(), "short-io"}}) {
    if (applies) kinds.emplace_back(kind);
  }
  return kinds;
}

}  // namespace

Result<Attempt> Runner::run_seeded(std::uint64_t seed, Duration timeout) {
  Dice dice{seed};
  const ChaosRun chaos{.seed = dice.next()};
  constexpr double kShareWithShortIo = 0.15;
  return run(chaos, dice.chance(kShareWithShortIo) ? std::optional{dice.next()} : std::nullopt,
             timeout);
}

Result<Attempt> Runner::follow(const Recipe& recipe, Duration timeout) {
  std::optional<ChaosRun> chaos;
  if (recipe.script) chaos = {.script = recipe.script};
  return run(std::move(chaos), recipe.short_io_seed, timeout);
}

Result<Attempt> Runner::run(std::optional<ChaosRun> chaos,
                            std::optional<std::uint64_t> short_io_seed, Duration timeout) {
  constexpr std::size_t kMostOutput = 8 << 10;
  TrialPlan plan = plan_trial(options_.campaign, options_.command);
  plan.sandbox = sandbox_;
  plan.record.timeout = timeout;
  plan.record.linger = std::chrono::seconds{1};
  std::string output;
  plan.on_output = [&](Channel, std::string_view bytes) {
    output += bytes;
    output.erase(0, output.size() - std::min(output.size(), kMostOutput));
  };
  std::vector<FrozenStack> stacks;
  OpenFiles files;
  if (chaos) {
    chaos->overtime = timeout;
    chaos->experience = &experience_;
    chaos->on_pause = [&](const TaskSight& task) { stacks.emplace_back(task, files); };
    plan.controls.chaos = &*chaos;
  }
  ShortIo short_io{short_io_seed.value_or(0)};
  if (short_io_seed) plan.controls.faults = &short_io;

  Attempt attempt{.trial = DREC_TRY(run_trial(std::move(plan)))};
  attempt.stacks = std::move(stacks);
  attempt.last_output = std::move(output);
  attempt.own_time = attempt.trial.duration;
  Recipe& recipe = attempt.recipe;
  recipe = {chaos ? std::optional{std::move(chaos->followed)} : std::nullopt, short_io_seed};
  attempt.kinds = kinds_of(recipe);
  if (!short_io.has_cut_a_call()) recipe.short_io_seed.reset();
  if (chaos) {
    if (!chaos->had_rivals) recipe.script->order = Order::kByAge;
    attempt.pauses = std::move(chaos->taken);
    attempt.own_time -= std::min(chaos->held, attempt.own_time);
  }
  if (!attempt.has_failed() && attempt.pauses.empty()) experience_.note_duration(attempt.own_time);
  return attempt;
}

}  // namespace drec::hunting
