#include "logformat/event_origins.h"

namespace drec::logformat {

std::optional<EventOrigin> EventOrigins::follow(StreamId id, const Item& item) {
  if (const auto* program = std::get_if<item::StartProgram>(&item)) {
    start_task(id, program->pid, program->tid);
  } else if (const auto* task = std::get_if<item::StartTask>(&item)) {
    start_task(id, task->pid, task->tid);
  } else if (const auto* position = std::get_if<item::Position>(&item)) {
    streams_[id].next.position = position->general.ip();
  } else if (const auto* turn = std::get_if<item::Switch>(&item)) {
    EventOrigin& next = streams_[id].next;
    next = {turn->pid, turn->tid, next.position};
  } else if (std::holds_alternative<item::LeaveByExec>(item)) {
    end_process(id);
  } else if (const auto* exit = std::get_if<item::Exit>(&item)) {
    const EventOrigin origin{exit->pid, exit->pid, take_next(id).position};
    end_process(id);
    return origin;
  }
  if (count_events(item) == 0) return std::nullopt;
  return take_next(id);
}

// Only a stream's first task has the turn without a Switch.
void EventOrigins::start_task(StreamId id, RecordedTid pid, RecordedTid tid) {
  Stream& stream = streams_[id];
  if (stream.processes == 0) {
    stream = {{pid, tid}, 1};
  } else if (tid == pid) {
    ++stream.processes;
  }
}

void EventOrigins::end_process(StreamId id) {
  const auto found = streams_.find(id);
  if (found != streams_.end() && found->second.processes-- <= 1) streams_.erase(found);
}

EventOrigin EventOrigins::take_next(StreamId id) {
  const auto found = streams_.find(id);
  if (found == streams_.end()) return {};
  const EventOrigin origin = found->second.next;
  found->second.next.position.reset();
  return origin;
}

}  // namespace drec::logformat
