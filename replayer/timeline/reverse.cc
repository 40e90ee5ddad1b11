#include "replayer/timeline/reverse.h"

#include <algorithm>

#include "base/error.h"
#include "replayer/timeline/guest_view.h"
#include "replayer/timeline/x86_64/signal_return.h"

namespace drec {
namespace {

// A step back leaves a trail for those that will follow.
constexpr std::uint64_t kTicksOfTrail = 12;

// After this many stops, a window is worth dividing. Where none has been a halt, all may be needed.
constexpr std::uint64_t kMostStops = 32;
constexpr std::uint64_t kMostStopsWithoutHalt = 2048;
constexpr std::uint64_t kWindowGrowth = 4;

struct Past {
  Moment moment;
  std::optional<WatchHit> hit;  // By the move from there.
  bool is_adjacent = false;     // No other moment lies between it and the present.
};

// Of any thread, if none is given. The playhead ends up near it.
Result<std::optional<Past>> find_last_moment(Travel& travel, std::optional<RecordedTid> thread,
                                             Watchpoints watchpoints) {
  Playhead& playhead = travel.playhead();
  const Moment present = playhead.now();
  const std::optional<std::uint64_t> ticks = playhead.last_active(thread);
  if (!ticks) return {std::nullopt};
  DREC_TRY(travel.go_to_ticks(*ticks - std::min(*ticks, kTicksOfTrail), false));
  std::optional<Past> last;
  while (playhead.now() < present && playhead.now().ticks <= *ticks && !playhead.now().is_last()) {
    const Moment moment = playhead.now();
    const bool counts = !thread || playhead.thread() == thread;
    const Move move = DREC_TRY(travel.move({.is_single = true, .watchpoints = watchpoints}));
    if (counts) last = {moment, move.hit, playhead.now() == present};
  }
  if (!last) DREC_TRY(travel.go_to(present));
  return last;
}

Result<> go_to_past(Travel& travel, const Past& past) {
  if (!past.is_adjacent || !travel.playhead().can_undo()) return travel.go_to(past.moment);
  DREC_TRY(travel.playhead().undo({}));
  return {};
}

// Finds the last halt after `first` and before `end`, in windows that grow as they go back.
class BackwardSearch {
 public:
  BackwardSearch(Travel& travel, const Stops& stops, Moment first, bool includes_first, Moment end)
      : travel_(travel),
        playhead_(travel.playhead()),
        stops_(stops),
        leash_(stops.leash()),
        first_(first),
        includes_first_(includes_first),
        origin_(end),
        end_(end) {}

  // Leaves the playhead at the halt. With none, it is anywhere.
  Result<std::optional<Outcome>> run() {
    for (std::optional<Moment> start; end_ > first_ && !travel_.is_interrupted();) {
      if (!start) {
        if (std::optional<Outcome> found = DREC_TRY(skip_quiet())) return found;
        if (end_ <= first_) break;
        start = start_of_last_window();
      }
      const Scan scan = DREC_TRY(scan_from(*start));
      if (travel_.is_interrupted()) break;
      if (scan.ticks_until_crowded) {
        start = DREC_TRY(divide(*scan.ticks_until_crowded));
      } else if (scan.last) {
        return {DREC_TRY(go_to(*scan.last))};
      } else {
        end_ = *std::exchange(start, std::nullopt);
        reach_ = kWindowGrowth * (origin_.ticks - end_.ticks);
      }
    }
    if (end_ <= first_) return {std::nullopt};
    DREC_TRY(travel_.go_to(end_));
    return {Outcome{halt::Interrupted{}, playhead_.thread()}};
  }

 private:
  struct Found {
    Moment moment;  // For a watchpoint, the one after the access.
    Outcome outcome;
  };
  struct Scan {
    std::optional<Found> last;
    std::optional<std::uint64_t> ticks_until_crowded;  // If it was given up.
  };

  Result<std::optional<Outcome>> skip_quiet() {
    for (;;) {
      const Moment first = std::max(first_, travel_.quiet_spans().first_before(end_, leash_));
      if (first == std::exchange(end_, first) || !counts(first) ||
          !QuietSpans::may_stop_at(first, leash_)) {
        return {std::nullopt};
      }
      DREC_TRY(travel_.go_to(first));
      if (std::optional<Halt> halt = DREC_TRY(stops_.halt_at(playhead_))) {
        return {Outcome{*std::move(halt), playhead_.thread()}};
      }
    }
  }

  bool counts(const Moment& moment) const { return moment > first_ || includes_first_; }

  Moment start_of_last_window() {
    const Playhead::Frozen* checkpoint = travel_.checkpoints().latest(
        [&](const Moment& moment, std::uint64_t) { return moment < end_; });
    return checkpoint == nullptr ? first_ : std::max(first_, checkpoint->moment());
  }

  Result<Scan> scan_from(const Moment& start) {
    DREC_TRY(travel_.go_to(start));
    Scan scan;
    std::uint64_t stops = 0;
    for (bool is_new = counts(start);
         playhead_.now() < end_ && !playhead_.now().is_last() && !travel_.is_interrupted();) {
      const Moment here = playhead_.now();
      if (is_new) {
        stops += stops_.is_at_breakpoint(playhead_) ? 1 : 0;
        if (std::optional<Halt> halt = DREC_TRY(stops_.halt_at(playhead_))) {
          scan.last = {here, {*std::move(halt), playhead_.thread()}};
        }
      }
      const std::uint64_t done = here.ticks - start.ticks;
      if (stops > (scan.last ? kMostStops : kMostStopsWithoutHalt) &&
          end_.ticks - here.ticks > 2 * done + kMostStops) {
        scan.ticks_until_crowded = done;
        break;
      }
      if (const auto hit = DREC_TRY(travel_.move_towards(end_, leash_)).hit) {
        ++stops;
        scan.last = {playhead_.now(), {halt::Watch{hit->watchpoint}, hit->thread}};
      }
      is_new = playhead_.now() != here;
    }
    return scan;
  }

  // Gives the start of a shorter window. If its stops are as dense, it holds just enough of them.
  Result<Moment> divide(std::uint64_t ticks_until_crowded) {
    const std::uint64_t wanted =
        std::max({std::exchange(reach_, 0), ticks_until_crowded / 2, kMostStops});
    const std::uint64_t half = (end_.ticks - playhead_.now().ticks) / 2;
    DREC_TRY(travel_.go_to_ticks(end_.ticks - std::min(wanted, half), true));
    travel_.take_checkpoint();
    return playhead_.now();
  }

  Result<Outcome> go_to(const Found& found) {
    DREC_TRY(travel_.go_to(found.moment));
    if (std::holds_alternative<halt::Watch>(found.outcome.halt)) {
      DREC_TRY(go_back_one_moment(travel_));
    }
    return found.outcome;
  }

  Travel& travel_;
  Playhead& playhead_;
  const Stops& stops_;
  const Leash leash_;
  const Moment first_;
  const bool includes_first_;
  const Moment origin_;
  Moment end_;  // There is no halt from here to the origin.
  std::uint64_t reach_ = 0;
};

// The last breakpoint or watchpoint. With none, the playhead is anywhere.
Result<std::optional<Outcome>> find_halt_between(Travel& travel, Stops stops, const Moment& first,
                                                 const Moment& end) {
  if (stops.breakpoints.empty() && stops.watchpoints.empty()) return {std::nullopt};
  stops.passed_signals = UINT64_MAX;
  return BackwardSearch{travel, stops, first, false, end}.run();
}

Result<Outcome> step_back_once(Travel& travel, const Stops& stops, RecordedTid thread) {
  Playhead& playhead = travel.playhead();
  if (playhead.can_undo() && playhead.thread() == thread) {
    const std::optional<Watchpoint> hit = DREC_TRY(playhead.undo(stops.watchpoints));
    return Outcome{hit ? Halt{halt::Watch{*hit}} : Halt{halt::Stepped{}}, thread};
  }
  const Moment present = playhead.now();
  const std::optional<Past> past = DREC_TRY(find_last_moment(travel, thread, stops.watchpoints));
  if (!past) return Outcome{halt::StartOfHistory{}, thread};
  if (!past->is_adjacent) {
    std::optional<Outcome> since =
        DREC_TRY(find_halt_between(travel, stops, past->moment, present));
    if (since) return *std::move(since);
  }
  DREC_TRY(go_to_past(travel, *past));
  if (!past->hit) return Outcome{halt::Stepped{}, thread};
  return Outcome{halt::Watch{past->hit->watchpoint}, past->hit->thread};
}

Result<Outcome> undo_instruction(Travel& travel, const Stops& stops, RecordedTid thread) {
  // An instruction that has faulted has not run, so it is the one before that is undone.
  const item::Signal* signal = travel.playhead().signal();
  if (signal != nullptr && signal->origin == item::Signal::Origin::kFault &&
      travel.playhead().thread() == thread) {
    const Outcome at_fault = DREC_TRY(step_back_once(travel, stops, thread));
    if (!std::holds_alternative<halt::Stepped>(at_fault.halt)) return at_fault;
  }
  return step_back_once(travel, stops, thread);
}

// To the last one that found the thread with this stack pointer. Gives its number, if there is one.
Result<std::optional<int>> go_back_to_signal(Travel& travel, RecordedTid thread, GuestAddress sp) {
  for (;;) {
    const Outcome found = DREC_TRY(continue_backwards(travel, Stops{}));
    const auto* signal = std::get_if<halt::Signal>(&found.halt);
    if (signal == nullptr) return {std::nullopt};
    if (found.thread == thread &&
        DREC_TRY(GuestView{travel.playhead()}.registers(thread)).sp() == sp) {
      return {signal->number};
    }
  }
}

}  // namespace

Result<Outcome> continue_backwards(Travel& travel, const Stops& stops) {
  Playhead& playhead = travel.playhead();
  const Moment start = playhead.start_of_program();
  std::optional<Outcome> found =
      DREC_TRY(BackwardSearch{travel, stops, start, true, playhead.now()}.run());
  if (found) return *std::move(found);
  DREC_TRY(travel.go_to(start));
  return Outcome{halt::StartOfHistory{}, playhead.thread()};
}

Result<Outcome> step_backwards(Travel& travel, const Stops& stops, RecordedTid thread) {
  Playhead& playhead = travel.playhead();
  for (;;) {
    const GuestAddress sp = DREC_TRY(GuestView{playhead}.registers(thread)).sp();
    Outcome outcome = DREC_TRY(undo_instruction(travel, stops, thread));
    if (stops.skipped_handlers == 0 || !std::holds_alternative<halt::Stepped>(outcome.halt))
      return outcome;
    const GuestView view{playhead};
    if (!is_about_to_return_from_signal(DREC_TRY(view.registers(thread)), view)) return outcome;

    const Moment handler_end = playhead.now();
    const std::optional<int> signal = DREC_TRY(go_back_to_signal(travel, thread, sp));
    if (!signal || (stops.skipped_handlers >> (*signal - 1) & 1) == 0) {
      DREC_TRY(travel.go_to(handler_end));
      return outcome;
    }
    const Moment delivery = playhead.now();
    if (std::optional<Outcome> within =
            DREC_TRY(find_halt_between(travel, stops, delivery, handler_end))) {
      return *std::move(within);
    }
    DREC_TRY(travel.go_to(delivery));
  }
}

Result<> go_back_one_moment(Travel& travel) {
  if (travel.playhead().can_undo()) return go_to_past(travel, {{}, {}, true});
  const std::optional<Past> past = DREC_TRY(find_last_moment(travel, std::nullopt, {}));
  return past ? go_to_past(travel, *past) : Result<>{};
}

}  // namespace drec
