// The identity of an embedded file. Pages of zeros are left out, so holes cost nothing.
#pragma once

#include <xxhash.h>

#include <memory>

#include "base/ids.h"
#include "logformat/chunk.h"

namespace drec::logformat {

struct Content {
  std::uint64_t size = 0;
  Hash128 hash;
  ContentId stored_as{};  // Whose pieces hold the bytes.
};

// The first run of pages that are not all zero, or nothing. `bytes` begins at a page.
ByteView first_data_run(ByteView bytes);

class ContentHasher {
 public:
  ContentHasher();

  // In ascending order, and in whole pages except at the end of the file.
  void add(std::uint64_t offset, ByteView bytes);
  Hash128 finish(std::uint64_t size);

 private:
  void update(ByteView bytes);

  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_;
};

}  // namespace drec::logformat
