// Lets small chunks of items compress as if they were one. Short processes do much the same, but
// each has a stream, and so chunks, of its own.
#pragma once

#include <zstd.h>

#include <deque>
#include <memory>

#include "logformat/chunk_writer.h"
#include "logformat/compressor.h"

namespace drec::logformat {

class ItemDictionary {
 public:
  explicit ItemDictionary(Compressor& compressor) : compressor_(compressor) {}

  // The result is valid until the compressor is used again.
  Payload compress(ByteView message, Effort effort);

  // Between batches: writes the latest messages as the next dictionary, if it is time for that.
  Result<> renew(ChunkWriter& chunks);

 private:
  static constexpr std::uint64_t kStoredBeforeFirst = 32 << 10;

  void remember(ByteView message);

  Compressor& compressor_;
  std::unique_ptr<ZSTD_CDict, decltype(&ZSTD_freeCDict)> current_{nullptr, ZSTD_freeCDict};
  std::deque<Bytes> latest_;
  std::size_t latest_size_ = 0;
  std::uint64_t stored_ = 0;  // By small chunks.
  std::uint64_t renewal_ = kStoredBeforeFirst;
};

}  // namespace drec::logformat
