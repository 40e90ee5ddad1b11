// For many small reads of memory that stands still, such as the strings of an environment.
#pragma once

#include <array>

#include "base/memory_reader.h"

namespace drec {

class PageCache final : public MemoryReader {
 public:
  explicit PageCache(const MemoryReader& memory) : memory_(memory) {}

  std::size_t read_some(GuestAddress address, MutableByteView out) const override;

 private:
  struct Page {
    GuestAddress address;
    Bytes bytes;  // Empty until it has been read.
  };

  // Null if it cannot be read.
  const Bytes* page_at(GuestAddress start) const;

  const MemoryReader& memory_;
  mutable std::array<Page, 3> pages_;  // The last used comes first.
};

}  // namespace drec
