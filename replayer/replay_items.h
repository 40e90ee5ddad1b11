// What one item does to an address space, or to the mapped files, whoever drives the replay.
#pragma once

#include "replayer/replayed_space.h"

namespace drec {

template <typename... Kinds>
bool is_any_of(const Item& item) {
  return (std::holds_alternative<Kinds>(item) || ...);
}

// Whether the guest runs up to it and stops by itself. For calls that depends on the task.
bool runs_to_trap(const Item& item);

// An event needs a task, and one that is in a call can only finish it.
Result<> check_turn(GuestTasks& tasks, const Item& item);

// False for an item that neither changes nor closes a file.
Result<bool> change_file(ReplayedFiles& files, const Item& item);

// For a space that holds nothing yet.
Result<> start_program(ReplayedSpace& space, const item::StartProgram& program);

// Changes to the memory map wait here for the first item that depends on them.
class MapChanges {
 public:
  // False for an item that is no such change.
  Result<bool> take(ReplayedSpace& space, const ReplayedFiles& files, const Item& item);
  Result<> issue(ReplayedSpace& space);

 private:
  HostCalls calls_;
};

// For all other items but Calls, Position and Fork. It leaves counting the events to the caller.
Result<Comparison> replay_item(ReplayedSpace& space, const Item& item);

}  // namespace drec
