// Memory in a guest that is drec's own, for calls that go on while another task has the turn. It
// lies just below the runtime, is mapped when first needed, and is no part of the log or the
// digest.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "base/address.h"
#include "tracer/control/task.h"

namespace drec {

class SpareMemory {
 public:
  // Gives itself back. It must not outlive its SpareMemory.
  using Piece = std::shared_ptr<const Range>;

  // It injects calls, the first time.
  Result<> map(StoppedTask& task);
  // A fork has the mapping too.
  void inherit(const SpareMemory& parent) { adopt(parent.range_); }

  Range range() const { return range_; }

  // Null if there is no room.
  Piece take(std::uint64_t size);

 private:
  void adopt(Range range);
  void give_back(Range piece);

  Range range_;
  std::map<GuestAddress, std::uint64_t> free_;
};

}  // namespace drec
