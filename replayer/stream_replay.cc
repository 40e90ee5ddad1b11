#include "replayer/stream_replay.h"

#include "base/error.h"
#include "replayer/replay_calls.h"
#include "replayer/search/position_search.h"

namespace drec {

StreamReplay::~StreamReplay() {
  if (space_) replayer_.forget(*space_);
}

Result<> StreamReplay::run(ForkedSpace* origin) {
  if (origin != nullptr) {
    open_space(DREC_TRY(HostProcess::adopt(std::move(origin->host))), std::move(origin->state));
  }
  const std::unique_ptr<StreamCursor> cursor = replayer_.log().read_stream(stream_);
  while (const std::optional<Item> item = DREC_TRY(cursor->next())) {
    DREC_TRY(show_observer(&*item));
    if (!DREC_TRY(take(*item))) return {};
    ++items_;
    replayer_.add_events(count_events(*item));
    if (!replayer_.order().count_item(stream_)) return {};
    // Only now, or its first item would have to wait for this one.
    if (auto begun = std::exchange(begun_, std::nullopt)) {
      DREC_TRY(replayer_.begin_stream(begun->id, std::move(begun->origin)));
    }
  }
  DREC_TRY(show_observer(nullptr));
  keep_host_as_spare();
  return {};
}

Result<> StreamReplay::show_observer(const Item* next) {
  ReplayObserver* const observer = replayer_.observer();
  if (observer == nullptr || !space_) return {};
  return observer->between_items(stream_, *space_, items_, next);
}

Result<bool> StreamReplay::take(const Item& item) {
  if (const auto* after = std::get_if<item::After>(&item)) {
    return replayer_.order().wait(*after, supervisor_.seat);
  }
  if (const auto* open = std::get_if<item::OpenFile>(&item)) return replayer_.files().open(*open);
  if (DREC_TRY(change_file(replayer_.files(), item))) return true;
  if (const auto* output = std::get_if<item::Output>(&item)) {
    replayer_.output().write(output->channel, output->bytes);
    return true;
  }
  if (!space_) {
    if (const auto* program = std::get_if<item::StartProgram>(&item)) {
      DREC_TRY(start(*program));
    } else if (!is_any_of<item::CpuTime, item::Exit>(item)) {
      return make_error(ErrorKind::kBadLog, "the log has items for a program that is not running");
    }
    return true;
  }

  ReplayedSpace& space = *space_;
  space.state.mappings.follow(item);
  if (DREC_TRY(map_changes_.take(space, replayer_.files(), item))) return true;
  DREC_TRY(map_changes_.issue(space));
  DREC_TRY(check_turn(space.state.tasks, item));
  space.budget.allow(space.state.cpu_time.nanoseconds, space.state.events + count_events(item));
  Comparison mismatch = DREC_TRY(replay_watched(space, item));
  for (const SlotKind kind : kSlotKinds) {
    if (std::exchange(space.checked_slots[raw(kind)], false)) replayer_.note_slot_check(kind);
  }
  if (mismatch) {
    DREC_TRY(replayer_.report(stream_, *std::move(mismatch), space));
    return false;
  }
  space.state.events += count_events(item);
  return true;
}

Result<Comparison> StreamReplay::replay_watched(ReplayedSpace& space, const Item& item) {
  const std::uint64_t event = space.state.events + 1;
  const EventRange events{event,
                          space.state.events + std::max<std::uint64_t>(count_events(item), 1)};
  ReplayObserver* const observer = replayer_.observer();
  const bool is_watched = observer != nullptr && observer->watches(stream_, events);
  if (const auto* calls = std::get_if<item::Calls>(&item)) {
    CallsSetting setting{replayer_.options().fast_path, is_watched ? observer : nullptr};
    if (replayer_.output().is_wanted()) {
      setting.on_output = [&output = replayer_.output()](Channel channel, ByteView bytes) {
        output.write(channel, bytes);
      };
    }
    if (observer != nullptr && observer->wants_payloads()) {
      setting.on_payload = std::bind_front(&ReplayObserver::on_payload, observer, stream_);
    }
    return replay_calls(space, *calls, event, setting);
  }
  if (!is_watched) return replay(space, item);

  const bool is_position = std::holds_alternative<item::Position>(item);
  if (is_position) DREC_TRY(observer->before_run_to_position(space, event));
  if (runs_to_trap(item)) DREC_TRY(observer->before_run_to_event(space, event));
  if (Comparison mismatch = DREC_TRY(replay(space, item))) return mismatch;
  if (is_position) DREC_TRY(observer->at_position(space, event));
  if (count_events(item) > 0) DREC_TRY(observer->after_event(space, event));
  return Comparison{};
}

Result<Comparison> StreamReplay::replay(ReplayedSpace& space, const Item& item) {
  if (const auto* position = std::get_if<item::Position>(&item)) {
    return reach(space, *position, space.state.events + 1);
  }
  if (const auto* copy = std::get_if<item::Fork>(&item)) {
    DREC_TRY(fork(space, copy->copy));
    return Comparison{};
  }
  if (const auto* exec = std::get_if<item::LeaveByExec>(&item)) begun_ = {exec->next};
  if (std::holds_alternative<item::Digest>(item)) replayer_.note_memory_check();
  return replay_item(space, item);
}

void StreamReplay::open_space(HostProcess host, SpaceState state) {
  space_ = std::make_unique<ReplayedSpace>(std::move(host), std::move(state), supervisor_.seat,
                                           replayer_.files());
  replayer_.watch(*space_);
}

Result<> StreamReplay::start(const item::StartProgram& program) {
  std::optional<HostProcess> spare = std::exchange(supervisor_.spare_host, std::nullopt);
  open_space(spare ? *std::move(spare) : DREC_TRY(HostProcess::start()), {});
  return start_program(*space_, program);
}

Result<> StreamReplay::fork(ReplayedSpace& space, StreamId copy) {
  ForkedSpace origin{DREC_TRY(space.host.fork_for_other_thread()), space.state.inherited_by_fork()};
  begun_ = {copy, std::make_shared<ForkedSpace>(std::move(origin))};
  return {};
}

void StreamReplay::keep_host_as_spare() {
  if (!space_ || supervisor_.spare_host) return;
  replayer_.forget(*space_);
  HostProcess host = std::move(space_->host);
  space_.reset();
  if (host.clear()) supervisor_.spare_host = std::move(host);
}

Result<Comparison> StreamReplay::reach(ReplayedSpace& space, const item::Position& position,
                                       std::uint64_t event) {
  SearchResult found =
      DREC_TRY(run_to_position(space, position, event, replayer_.checkpoints_at(stream_, items_)));
  if (found.lacked_checkpoint) replayer_.ask_for_restart();
  replayer_.note_memory_check();
  return std::move(found.mismatch);
}

}  // namespace drec
