// Finds the first block in which a task's path differs between two recordings.
#pragma once

#include <array>
#include <optional>

#include "base/address.h"
#include "replayer/observer.h"

namespace drec {

// A stretch of a task's run. Both of a pair start after the same path.
struct PathStretch {
  std::filesystem::path log;
  StreamId stream{};
  RecordedTid tid{};
  GuestAddress slots;
  // Ascending. On its way to the events in these the task passes sites, and to others it does not.
  std::vector<EventRange> active;
};

struct Parting {
  struct Side {
    std::uint64_t event = 0;  // The stream's next.
    std::vector<StackFrame> stack;
  };
  // The block that each went on with. Absent for one that had ended.
  std::array<std::optional<Side>, 2> sides;
  std::vector<StackFrame> branch;  // The jump at which they parted, if one did it.
};

// Replays each log twice.
Result<Parting> find_parting(const std::array<PathStretch, 2>& stretches,
                             const ReplayOptions& options);

}  // namespace drec
