// Memory in a guest that is drec's own, for calls that go on while another task has the turn. It
// lies just below the runtime, and is no part of the log or the digest. It counts against the
// guest's limits, so it grows only as it is needed.
#pragma once

#include <map>
#include <memory>

#include "base/address.h"
#include "tracer/control/task.h"

namespace drec {

class SpareMemory {
 public:
  // Gives itself back. It must not outlive its SpareMemory.
  using Piece = std::shared_ptr<const Range>;

  static constexpr std::uint64_t kLargest = std::uint64_t{256} << 20;

  // Grows, as far as `limit` and the guest's own limits allow, until `size` bytes can be taken. It
  // then injects calls.
  Result<> make_room(StoppedTask& task, std::uint64_t size, std::uint64_t limit = kLargest);
  // A fork has the mapping too.
  void inherit(const SpareMemory& parent) { adopt(parent.range_); }

  Range range() const { return range_; }

  // Null if there is no room.
  Piece take(std::uint64_t size);

 private:
  using Gaps = std::map<GuestAddress, std::uint64_t>;

  Gaps::iterator find_gap(std::uint64_t size);
  void adopt(Range range);
  void give_back(Range piece);

  Range range_;
  Gaps free_;
};

}  // namespace drec
