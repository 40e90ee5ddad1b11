// The lock over tasks that share writable memory. One of them at a time has the turn, which makes
// their races replayable. Different domains run in parallel.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "base/ids.h"
#include "base/steady_clock.h"

namespace drec {

class AddressSpace;
struct RecordedTask;

struct Domain : std::enable_shared_from_this<Domain> {
  using Clock = SteadyClock;

  std::vector<AddressSpace*> spaces;

  RecordedTask* holder = nullptr;
  std::optional<LiveTid> last_holder;
  std::vector<RecordedTask*> ready;  // Each is parked.
  // Dying processes. The kernel writes to their futexes, so nobody runs until they are gone.
  std::set<LiveTid> departing;

  // The holder's stop waits for slow work. Nothing else happens here meanwhile.
  bool is_frozen = false;

  // Set while others wait for the holder: when it is next to be interrupted.
  std::optional<Clock::time_point> slice_end;
  bool slice_is_strict = false;
  bool slice_is_over = false;
  // Counted one by one, so that it does not count when drec itself was suspended.
  unsigned seconds_overdue = 0;
  std::optional<Clock::time_point> next_count;

  // How many items of each stream the next turn comes after.
  std::map<StreamId, std::uint64_t> marks;

  // A live file belongs to one domain. Nobody runs here while one is wanted from another.
  std::set<FileId> files;
  std::set<FileId> wanted_files;
};

}  // namespace drec
