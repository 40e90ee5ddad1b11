// The memory that holds translated code. The supervisor writes it, and every fork of the host has
// it mapped, at addresses that the guest never uses.
#pragma once

#include <memory>
#include <vector>

#include "base/mapping.h"
#include "hashcheck/page_set.h"
#include "replayer/host_process.h"
#include "replayer/timeline/x86_64/run_state.h"

namespace drec {

// What an address space holds at any time of its life.
struct AddressUse {
  PageSet mapped;  // With room for its stack.
  PageSet executable;
};

class CacheMemory {
 public:
  static Result<CacheMemory> create(const AddressUse& use);

  Result<> map_into(HostProcess& host) const;

  GuestAddress tables_address() const { return parts_.front().start; }
  CacheTables& tables() const;

  // There is one near each module, if there is room, so that its code can reach its data.
  std::span<const Range> arenas() const { return std::span{parts_}.subspan(1); }
  std::size_t arena_nearest_to(GuestAddress address) const;

  bool overlaps(Range range) const;
  bool contains(GuestAddress address) const { return overlaps({address, 1}); }
  // For an address that it contains.
  std::uint8_t* at(GuestAddress address) const;
  void write(GuestAddress address, ByteView bytes) const;

 private:
  CacheMemory(std::vector<Range> parts, Descriptor file, Mapping mapping);

  std::vector<Range> parts_;  // As they follow each other in the file.
  std::shared_ptr<const Descriptor> file_;
  Mapping mapping_;
};

}  // namespace drec
