// System calls that a host process is to make for drec, all at the cost of one stop.
#pragma once

#include <memory>
#include <string>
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
    std::string path{};  // If not empty, the first argument points to it.
  };

  void add(Entry entry) { entries_.push_back(std::move(entry)); }

  // Each refuses to touch drec's own memory. `file` is what the item's FileId stands for.
  Result<> map(const item::MapMemory& change, std::shared_ptr<const Descriptor> file = nullptr);
  Result<> unmap(Range range);
  Result<> protect(const item::ProtectMemory& change);
  Result<> remap(const item::RemapMemory& change);
  Result<> discard(const item::DiscardMemory& change);

  // Of the last file that was mapped. Then the host has no descriptor.
  void close_file();

  const std::vector<Entry>& entries() const { return entries_; }

 private:
  void open(std::shared_ptr<const Descriptor> file);

  std::vector<Entry> entries_;
  std::vector<std::shared_ptr<const Descriptor>> files_;
};

Result<> check_outside_runtime(Range range);

}  // namespace drec
