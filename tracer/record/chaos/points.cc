#include "tracer/record/chaos/points.h"

#include <algorithm>

namespace drec {
namespace {

// Two stops, and more on a busy machine.
constexpr std::chrono::microseconds kCostOfPoint{60};

std::optional<Pause> find_in_script(const ChaosScript& script, const Point& point) {
  const auto pause = std::ranges::find(script.pauses, point, &Pause::at);
  return pause != script.pauses.end() ? std::optional{*pause} : std::nullopt;
}

std::optional<Pause> decide(const StoppedGuest& guest, const PausePicker::Offer& offer) {
  Chaos& chaos = *guest.recorder.chaos;
  if (!chaos.temper.script.watches(offer.family)) return std::nullopt;
  if (chaos.run.script) return find_in_script(*chaos.run.script, offer.point);
  const bool is_alone = guest.recorder.tasks.size() == 1 && chaos.timers.empty();
  return is_alone && !is_of_clocks(offer.family) ? std::nullopt : chaos.picker.pick(offer);
}

}  // namespace

// The depth of the stack costs nothing to read. On another stack, such as a coroutine's, it would
// change with the layout.
std::uint64_t context_of(const ChaosTask& task, const Registers& registers) {
  constexpr std::uint64_t kDeepest = 8 << 20;
  const std::uint64_t depth = task.stack_start - registers.sp();
  return depth < kDeepest ? depth : 0;
}

bool has_points_left(const Chaos& chaos) {
  constexpr std::uint64_t kMostPoints = 20'000;
  return chaos.points < kMostPoints && !chaos.is_calm;
}

bool pass_point(StoppedGuest& guest, PausePicker::Offer offer, Action action) {
  Chaos& chaos = *guest.recorder.chaos;
  ChaosTask& task = *guest.task.chaos;
  ++chaos.points;
  chaos.overhead += kCostOfPoint;
  offer.point.task = TaskPath{mix({raw(guest.task.path), task.programs})};
  offer.point.pass = ++task.passes[offer.point.site];
  const std::optional<Pause> pause = decide(guest, offer);
  if (!pause || task.coming || chaos.is_calm || !chaos.pauses.can_afford(*pause)) return false;
  const bool is_at_call = offer.point.site.kind == PauseSite::Kind::kBeforeCall;
  task.coming =
      TakenPause{*pause, is_at_call ? task.last_call : task.last_action, std::move(action)};
  task.steps_taken = 0;
  task.step_from.reset();
  task.before_store.reset();
  return true;
}

}  // namespace drec
