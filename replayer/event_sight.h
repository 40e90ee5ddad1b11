// What only a replay can tell of an event of a log.
#pragma once

#include "replayer/observer.h"

namespace drec {

struct EventSight {
  std::vector<StackFrame> stack;
  std::string payload;  // What it wrote.
};

// Replays up to there. `event` is counted within the stream.
Result<EventSight> look_at_event(const std::filesystem::path& log, const ReplayOptions& options,
                                 StreamId stream, std::uint64_t event);

}  // namespace drec
