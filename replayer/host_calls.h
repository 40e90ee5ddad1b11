// System calls that a host process is to make for drec, all at the cost of one stop.
#pragma once

#include <memory>
#include <vector>

#include "base/descriptor.h"
#include "logformat/items.h"
#include "syscalls/call.h"

namespace drec {

class HostCalls {
 public:
  struct Entry {
    const char* doing;  // For the message, should it fail.
    Call call;
    int harmless_error = 0;
    std::shared_ptr<const Descriptor> file{};  // To be sent, for this call to receive.
  };

  void add(Entry entry) { entries_.push_back(std::move(entry)); }

  // Each refuses to touch drec's own memory. `file` is what the item's FileId stands for.
  Result<> map(const item::MapMemory& change, std::shared_ptr<const Descriptor> file = nullptr);
  Result<> unmap(Range range);
  Result<> protect(const item::ProtectMemory& change);
  Result<> remap(const item::RemapMemory& change);
  Result<> discard(const item::DiscardMemory& change);

  // It becomes kHostFile. Without a file, this takes one that is left in the channel, if any.
  void receive_file(std::shared_ptr<const Descriptor> file);
  void close_file();

  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
};

// Where a host has its FileChannel::Envelope: in the upper half of the runtime's scratch memory.
GuestAddress host_envelope_address();

Result<> check_outside_runtime(Range range);

}  // namespace drec
