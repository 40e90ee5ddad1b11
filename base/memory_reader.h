// Reading another address space, behind an interface that tests can fake.
#pragma once

#include <cstddef>

#include "base/address.h"
#include "base/bytes.h"

namespace drec {

class MemoryReader {
 public:
  virtual ~MemoryReader() = default;

  // Fills `out` up to the first page that cannot be read. Returns the count.
  virtual std::size_t read_some(GuestAddress address, MutableByteView out) const = 0;
};

}  // namespace drec
