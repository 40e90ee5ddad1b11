// Reads, checks and decompresses chunks. Each thread has its own.
#pragma once

#include <zstd.h>

#include <memory>
#include <optional>

#include "logformat/log_catalog.h"
#include "logformat/scratch_buffer.h"

namespace drec::logformat {

// Results are nullopt for a damaged chunk, or one with a damaged dictionary. They are aligned to 8
// bytes, and valid until the next call.
class ChunkLoader {
 public:
  explicit ChunkLoader(const LogCatalog& log) : log_(log) {}

  Result<std::optional<ByteView>> load_stored(ChunkNumber number);
  Result<std::optional<ByteView>> load_plain(ChunkNumber number);

 private:
  Result<bool> load_dictionary_of(ChunkNumber number);

  const LogCatalog& log_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{nullptr, ZSTD_freeDCtx};
  ScratchBuffer stored_;
  ScratchBuffer plain_;
  std::optional<ChunkNumber> dictionary_number_;
  Bytes dictionary_;
};

}  // namespace drec::logformat
