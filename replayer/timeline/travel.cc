#include "replayer/timeline/travel.h"

#include <algorithm>

#include "base/error.h"
#include "base/steady_clock.h"

namespace drec {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimePerMove = 4ms;
constexpr std::uint64_t kFewestTicksPerMove = 1 << 10;
constexpr std::uint64_t kMostTicksPerMove = 1 << 22;

// Going back even one instruction replays the time since the last checkpoint.
constexpr auto kShortestInterval = 25ms;
constexpr int kRunTimePerCheckpointCost = 10;
// After a fork, each page that the guest writes to is copied.
constexpr auto kCostPerCopiedPage = 3us;

// On the way to a goal, each checkpoint is this many times nearer to it than the one before.
constexpr std::uint64_t kApproachRatio = 6;
constexpr std::uint64_t kNearEnough = 256;

constexpr double kWorthSkipping = 1'000'000;  // In the units of Moment::work().

}  // namespace

Result<Move> Travel::move(Leash leash) {
  const Moment before = playhead_.now();
  const RouteProgram* program = &playhead_.program();
  const std::uint64_t asked_limit = leash.tick_limit;
  leash.tick_limit = std::min(asked_limit, before.ticks + ticks_per_move_);
  const auto start = SteadyClock::now();
  Move move = DREC_TRY(playhead_.move(leash));
  const Duration taken = SteadyClock::now() - start;

  const Moment& now = playhead_.now();
  if (move.is_at_limit && leash.tick_limit < asked_limit && now.ticks == leash.tick_limit &&
      !move.is_at_event) {
    move.is_at_limit = false;
    ticks_per_move_ = std::clamp(taken < kTimePerMove ? ticks_per_move_ * 2 : ticks_per_move_ / 2,
                                 kFewestTicksPerMove, kMostTicksPerMove);
  }
  if (!move.hit && !move.had_output && !leash.is_single && &playhead_.program() == program) {
    quiet_spans_.add(before, now, leash);
  }
  since_checkpoint_ += taken;
  if (since_checkpoint_ >
      std::max<Duration>(kShortestInterval, kRunTimePerCheckpointCost * checkpoint_cost_)) {
    take_checkpoint();
  }
  return move;
}

Result<Move> Travel::move_unless_interrupted(Leash leash) {
  const Moment before = playhead_.now();
  replay_.abandon_once(is_interrupted_);
  Result<Move> result = move(std::move(leash));
  if (!replay_.was_abandoned()) return result;
  DREC_TRY(return_to(
      checkpoints_.latest([&](const Moment& moment, std::uint64_t) { return moment <= before; })));
  DREC_TRY(go_to(before));
  return Move{};
}

Result<Move> Travel::move_towards(const Moment& goal, Leash leash) {
  if (playhead_.now().ticks + 1 < goal.ticks) {
    leash.tick_limit = goal.ticks - 1;
  } else {
    leash.ip_limit = goal.ip;
  }
  return move(std::move(leash));
}

Result<bool> Travel::skip_quiet(const Leash& leash) {
  const Moment& now = playhead_.now();
  const Moment last = quiet_spans_.last_after(now, leash);
  if (last.work() - now.work() < kWorthSkipping) return false;
  const Playhead::Frozen* best =
      checkpoints_.latest([&](const Moment& moment, std::uint64_t) { return moment <= last; });
  if (best == nullptr || best->moment().work() - now.work() < kWorthSkipping) return false;
  DREC_TRY(return_to(best));
  return true;
}

// A limit on processes or memory may forbid it, which only makes going back slower.
void Travel::take_checkpoint() {
  since_checkpoint_ = {};
  const auto start = SteadyClock::now();
  Result<Playhead::Frozen> frozen = playhead_.freeze();
  if (!frozen) return;
  const std::uint64_t pages = frozen->route().own_bytes / kPageSize;
  checkpoints_.add(*std::move(frozen));
  const Duration cost = SteadyClock::now() - start + kCostPerCopiedPage * pages;
  checkpoint_cost_ = (checkpoint_cost_ + cost) / 2;
}

Result<> Travel::start_from(const CheckpointStore::Test& is_early_enough) {
  const Playhead::Frozen* best = checkpoints_.latest(is_early_enough);
  if (is_early_enough(playhead_.now(), playhead_.event()) &&
      (best == nullptr || best->moment() <= playhead_.now())) {
    return {};
  }
  return return_to(best);
}

Result<> Travel::return_to(const Playhead::Frozen* checkpoint) {
  since_checkpoint_ = {};
  return checkpoint == nullptr ? playhead_.rewind() : playhead_.thaw(*checkpoint);
}

Result<> Travel::go_to(const Moment& goal) {
  DREC_TRY(start_from([&](const Moment& moment, std::uint64_t) { return moment <= goal; }));
  DREC_TRY(approach(goal.ticks, false));
  while (playhead_.now() < goal && !playhead_.now().is_last()) DREC_TRY(move_towards(goal));
  return {};
}

Result<bool> Travel::go_to_ticks(std::uint64_t ticks, bool may_be_interrupted) {
  const Moment start = playhead_.start_of_program();
  if (ticks <= start.ticks) {
    DREC_TRY(go_to(start));
    return true;
  }
  DREC_TRY(start_from([&](const Moment& moment, std::uint64_t) { return moment.ticks <= ticks; }));
  if (!DREC_TRY(approach(ticks, may_be_interrupted))) return false;
  return run_to_ticks(ticks, may_be_interrupted);
}

Result<bool> Travel::go_to_event(std::uint64_t event) {
  DREC_TRY(start_from([&](const Moment&, std::uint64_t next) { return next < event; }));
  for (;;) {
    const Moment& now = playhead_.now();
    if (now.is_last() || playhead_.event() > event ||
        (playhead_.event() == event && now.phase == Moment::Phase::kSignal)) {
      return true;
    }
    if (is_interrupted_) return false;
    if (DREC_TRY(move_unless_interrupted({.event_limit = event})).is_at_limit) return true;
  }
}

Result<bool> Travel::run_to_ticks(std::uint64_t ticks, bool may_be_interrupted) {
  while (!playhead_.now().is_last()) {
    if (may_be_interrupted && is_interrupted_) return false;
    if (DREC_TRY(move({.tick_limit = ticks})).is_at_limit) break;
  }
  return true;
}

// Whoever goes back to somewhere is likely to go back a little further next.
Result<bool> Travel::approach(std::uint64_t ticks, bool may_be_interrupted) {
  while (playhead_.now().ticks + kNearEnough < ticks && !playhead_.now().is_last()) {
    const std::uint64_t left = (ticks - playhead_.now().ticks) / kApproachRatio;
    if (!DREC_TRY(run_to_ticks(ticks - left, may_be_interrupted))) return false;
    if (since_checkpoint_ > checkpoint_cost_) take_checkpoint();
  }
  return true;
}

}  // namespace drec
