// The call stack at an event of a log.
#pragma once

#include "replayer/observer.h"

namespace drec {

// Replays up to there. `event` is counted within the stream.
Result<std::vector<StackFrame>> stack_at_event(const std::filesystem::path& log,
                                               const ReplayOptions& options, StreamId stream,
                                               std::uint64_t event);

}  // namespace drec
