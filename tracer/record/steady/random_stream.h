// A task's random bytes. They depend only on its place in the tree of tasks.
#pragma once

#include <cstdint>

#include "base/bytes.h"

namespace drec {

class RandomStream {
 public:
  // The bytes are the same however they are split among calls.
  Bytes take(std::size_t count);

  RandomStream for_next_child();

 private:
  std::uint64_t seed_ = 0;
  std::uint64_t taken_ = 0;
  std::uint64_t children_ = 0;
};

}  // namespace drec
