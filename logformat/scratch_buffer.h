// Memory that is used again and again, so that its pages fault only once.
#pragma once

#include <bit>
#include <memory>

#include "base/bytes.h"

namespace drec::logformat {

class ScratchBuffer {
 public:
  // Not initialised, aligned for any type, and valid until the next call.
  MutableByteView take(std::size_t size) {
    if (size > capacity_) {
      bytes_ = std::make_unique_for_overwrite<std::uint8_t[]>(std::bit_ceil(size));
      capacity_ = std::bit_ceil(size);
    }
    return {bytes_.get(), size};
  }

 private:
  std::unique_ptr<std::uint8_t[]> bytes_;
  std::size_t capacity_ = 0;
};

}  // namespace drec::logformat
