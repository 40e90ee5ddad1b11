// Tells whose each event is, and where it came, from the items before it in its stream.
#pragma once

#include <map>
#include <optional>

#include "base/ids.h"
#include "logformat/items.h"

namespace drec::logformat {

struct EventOrigin {
  RecordedTid pid{};
  RecordedTid tid{};
  std::optional<GuestAddress> position{};  // Of an item's first event.
};

class EventOrigins {
 public:
  // For each item, in the log's order. Gives nothing unless the item holds events.
  std::optional<EventOrigin> follow(StreamId id, const Item& item);

  std::size_t live_streams() const { return streams_.size(); }

 private:
  struct Stream {
    EventOrigin next;
    std::size_t processes = 0;
  };

  void start_task(StreamId id, RecordedTid pid, RecordedTid tid);
  void end_process(StreamId id);
  EventOrigin take_next(StreamId id);

  std::map<StreamId, Stream> streams_;  // Those that hold a process.
};

}  // namespace drec::logformat
