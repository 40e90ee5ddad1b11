#include "tracer/record/chaos/temper.h"

#include <algorithm>

#include "base/dice.h"

namespace drec {
namespace {

using namespace std::chrono_literals;

constexpr PerFamily<double> kShareOfRuns{{0.55, 0.45, 0.45, 0.25, 0.5, 0.3}};

// Steps reach what has no breakpoint: the inside of a library's function, or a test of errno.
unsigned pick_steps(Dice& dice) {
  const unsigned most = dice.one_of({0U, 0U, 0U, 0U, 0U, 0U, 0U, 8U, 40U, 300U});
  return most == 0 ? 0 : 1 + static_cast<unsigned>(dice.below(most));
}

Pause shape(const PausePicker::Offer& offer, Duration limit, Dice& dice) {
  using Until = Pause::Until;
  Pause pause{.at = offer.point, .limit = limit, .family = offer.family};
  if (is_of_clocks(offer.family)) {
    // A stopwatch mostly measures time-outs, which short pauses try more cheaply.
    const bool crosses = dice.chance(offer.family == Family::kDates ? 0.75 : 0.4);
    pause.until = crosses ? Until::kNextSecond : Until::kLimit;
    pause.reads_last_instant = crosses && dice.chance(0.5);
    return pause;
  }
  if (dice.chance(0.7)) pause.until = Until::kIdleOrSignal;
  const PauseSite::Kind kind = offer.point.site.kind;
  pause.tears = offer.can_tear && dice.chance(0.75);
  if (pause.tears) {
    pause.steps = 1;
  } else if (kind != PauseSite::Kind::kBeforeCall && kind != PauseSite::Kind::kSwitch) {
    pause.steps = pick_steps(dice);
  }
  return pause;
}

}  // namespace

Temper temper_for(std::uint64_t seed, Duration duration) {
  Dice dice{seed};
  Temper temper;
  ChaosScript& script = temper.script;
  for (std::size_t family = 0; family < kFamilies; ++family) {
    script.watched[family] = dice.chance(kShareOfRuns.at(family));
    const double pauses = dice.one_of({1.0, 1.0, 2.0, 4.0});
    if (script.watched[family]) temper.pauses.at(family) = pauses;
  }
  temper.breakpoint_hits = dice.one_of({4U, 4U, 4U, 4U, 16U, 16U, 16U, 64U, 64U, 512U});
  temper.reaches_installed_code = dice.chance(0.25);

  script.order = dice.one_of({Order::kByAge, Order::kByPriority, Order::kByPriority,
                              Order::kByPriority, Order::kByPriority, Order::kRestless});
  script.order_seed = dice.next();
  // The other runs keep the kernel's layout, which also moves the program and its stack.
  if (dice.chance(0.7)) script.layout_seed = dice.next();
  if (script.watches(Family::kDates) && dice.chance(0.5)) {
    const bool is_local = dice.chance(0.5);
    script.midnight = {std::chrono::seconds{1 + dice.below(1 + duration / 1s)}, is_local};
  }
  return temper;
}

PausePicker::PausePicker(std::uint64_t seed, const Temper& temper, Experience& experience)
    : seed_(seed), pauses_(temper.pauses), experience_(experience) {
  Dice dice{mix({seed})};
  limit_ = experience.pick_limit(dice);
  for (std::size_t family = 0; family < kFamilies; ++family) {
    expected_weights_.at(family) = experience.weight_of(static_cast<Family>(family));
    is_affordable_.at(family) = experience.can_afford(static_cast<Family>(family));
  }
}

// The n-th pass of a site weighs 1/n, so a loop does not drown the code that runs once. Where the
// whole run's weight is not known, each doubling of the weight so far gets as many pauses.
std::optional<Pause> PausePicker::pick(const Offer& offer) {
  constexpr double kLeastWeight = 2;
  constexpr double kHighestChance = 0.5;
  const auto& [task, site, pass] = offer.point;
  const double weight = offer.weight / pass;
  const double so_far = weights_.of(offer.family) += weight;
  const double expected = expected_weights_.of(offer.family);
  const double total = expected > 0 ? std::max(expected, so_far) : 2 * (so_far + kLeastWeight);
  Dice dice{mix({seed_, raw(task), raw(site.kind), site.file, site.offset, site.context, pass})};
  if (!dice.chance(std::min(pauses_.of(offer.family) * weight / total, kHighestChance))) {
    return std::nullopt;
  }
  if (!is_affordable_.of(offer.family)) return std::nullopt;
  return shape(offer, kPauseLimits.at(dice.chance(0.7) ? limit_ : dice.below(limit_ + 1)), dice);
}

void PausePicker::share_experience(std::span<const TakenPause> taken) const {
  PerFamily<Duration> for_clock{};
  for (const TakenPause& one : taken) {
    if (one.pause.waits_for_clock()) for_clock.of(one.pause.family) += one.length;
  }
  experience_.note_cost(limit_, SteadyClock::now() - start_, for_clock);
  for (std::size_t family = 0; family < kFamilies; ++family) {
    if (weights_.at(family) > 0) {
      experience_.note_weight(static_cast<Family>(family), weights_.at(family));
    }
  }
}

}  // namespace drec
