// A replayed address space, frozen so that the replay can return to it.
#pragma once

#include <map>

#include "replayer/replayed_space.h"

namespace drec {

// It does not hold the log's place nor the mapped files, so no item that changes one may be applied
// between taking and restoring it.
class Checkpoint {
 public:
  // The task must stand in the guest's own code.
  static Result<Checkpoint> take(ReplayedSpace& space);

  // Any number of times.
  Result<> restore(ReplayedSpace& space);

 private:
  // Those of the guest's shared and writable pages that are not all zero.
  using SharedPages = std::map<GuestAddress, Bytes>;

  Checkpoint(HostProcess frozen, SpaceState state, SharedPages shared)
      : frozen_(std::move(frozen)), state_(std::move(state)), shared_(std::move(shared)) {}

  static Result<SharedPages> read_shared_pages(const ReplayedSpace& space);

  HostProcess frozen_;
  SpaceState state_;
  SharedPages shared_;
};

}  // namespace drec
