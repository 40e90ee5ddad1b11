#include "replayer/blocks/leg_observer.h"

#include <algorithm>

#include "base/error.h"
#include "base/x86_64/own_traps.h"

namespace drec {

bool LegObserver::is_wanted(EventRange events) const {
  const auto next = std::ranges::lower_bound(stretch_.active, events.first, {}, &EventRange::last);
  return wants_every_leg() || (next != stretch_.active.end() && next->first <= events.last);
}

bool LegObserver::is_wanted(const ReplayedSpace& space, std::uint64_t event) const {
  return space.state.tasks.tid() == stretch_.tid && is_wanted({event, event});
}

bool LegObserver::watches(StreamId stream, EventRange events) const {
  return stream == stretch_.stream && is_wanted(events);
}

Result<> LegObserver::before_run_to_event(ReplayedSpace& space, std::uint64_t event) {
  if (!is_wanted(space, event)) return {};
  Checkpoint start = DREC_TRY(Checkpoint::take(space));
  DREC_TRY(follow_from(start, space, event, std::nullopt));
  return start.restore(space);
}

Result<> LegObserver::before_run_to_position(ReplayedSpace& space, std::uint64_t event) {
  if (is_wanted(space, event)) start_.emplace(DREC_TRY(Checkpoint::take(space)));
  return {};
}

Result<> LegObserver::at_position(ReplayedSpace& space, std::uint64_t event) {
  if (!start_) return {};
  Checkpoint start = *std::exchange(start_, std::nullopt);
  Checkpoint position = DREC_TRY(Checkpoint::take(space));
  const LegEnd end = DREC_TRY(LegEnd::find(space, code_in(space), stretch_.slots));
  DREC_TRY(start.restore(space));
  DREC_TRY(follow_from(start, space, event, end));
  return position.restore(space);
}

Result<> LegObserver::follow_from(Checkpoint& start, ReplayedSpace& space, std::uint64_t event,
                                  const std::optional<LegEnd>& end) {
  space.begin_search();
  Result<> followed =
      follow({space, code_in(space), event, end, [&] { return start.restore(space); }});
  space.end_search();
  return followed;
}

const InstrumentedCode& LegObserver::code_in(const ReplayedSpace& space) {
  std::vector<FileMapping> mappings = space.state.mappings.all();
  if (mappings != mappings_) {
    OwnTraps::lift();  // libdw may start threads.
    mappings_ = std::move(mappings);
    code_ = InstrumentedCode::find(space.loaded_files().mappings);
  }
  return code_;
}

}  // namespace drec
