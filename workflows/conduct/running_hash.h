// Folds values into one hash, in order.
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <string_view>

#include "base/bytes.h"

namespace drec {

class RunningHash {
 public:
  RunningHash& add(ByteView bytes) {
    value_ = XXH3_64bits_withSeed(bytes.data(), bytes.size(), value_);
    return *this;
  }
  RunningHash& add(std::string_view text) { return add(bytes_in(text)); }
  RunningHash& add(std::uint64_t word) { return add(bytes_of(word)); }

  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0;
};

}  // namespace drec
