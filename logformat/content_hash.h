// The identity of an embedded file. Pages of zeros are left out, so holes cost nothing.
#pragma once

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

// The hash of a file is the sum of this over its pieces, wherever they were cut. A piece holds
// whole pages, except at the end of the file.
Hash128 hash_pages(std::uint64_t offset, ByteView piece);

}  // namespace drec::logformat
