// What the recorder has done to the code of one address space. A log holds that as plain writes to
// memory, so it is known by their bytes.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "logformat/items.h"
#include "tracer/control/remote_memory.h"

namespace drec {

// Copies are cheap.
class Patches {
 public:
  // Before the item is applied.
  void follow(const Item& item, const RemoteMemory& memory);

  // `bytes` were read from `address`. They get back what the jumps to drec's stubs have replaced.
  void hide_jumps(GuestAddress address, MutableByteView bytes) const;
  void hide_traps(GuestAddress address, MutableByteView bytes) const;

  // Where the jumps to a resolver_stub() lie.
  std::vector<GuestAddress> resolvers_within(Range range) const;
  bool holds_stubs(Range range) const;

 private:
  struct Known {
    std::map<GuestAddress, std::uint8_t> originals;
    std::set<GuestAddress> cpuids;
    std::map<GuestAddress, std::uint8_t> xgetbv_bytes;
    std::set<GuestAddress> resolvers;
    std::set<GuestAddress> stubs;
  };

  Known& change();
  void follow_write(const item::WriteMemory& write, const RemoteMemory& memory);
  void forget(Range range);

  std::shared_ptr<Known> known_ = std::make_shared<Known>();
  // A patch is a stub, then a jump to it, and then perhaps a short jump to that.
  GuestAddress last_part_;
  bool is_for_resolver_ = false;
};

// The addresses whose contents or protection the item may change. Two, for a move.
std::vector<Range> ranges_changed_by(const Item& item);

}  // namespace drec
