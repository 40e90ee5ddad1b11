// Compression with as much effort as there is time for.
#pragma once

#include <zstd.h>

#include <memory>

#include "logformat/chunk.h"
#include "logformat/scratch_buffer.h"

namespace drec::logformat {

enum class Effort { kNone, kFast, kNormal, kThorough };

class Compressor {
 public:
  // The result is `plain` itself unless that shrinks. It is valid until the next call.
  Payload compress(ByteView plain, Effort effort);
  Payload compress(ByteView plain, const ZSTD_CDict& dictionary);

 private:
  Payload compress_at(ByteView plain, int level);
  bool looks_uniform(ByteView plain);

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  ScratchBuffer output_;
};

}  // namespace drec::logformat
