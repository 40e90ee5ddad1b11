#include "logformat/chunk_loader.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace drec::logformat {
namespace {

// The library also takes its formats from before 1.0, by decoders that are no part of a log's.
bool is_one_zstd_frame(ByteView bytes) {
  const std::uint32_t magic = ZSTD_MAGICNUMBER;
  return text_in(bytes).starts_with(text_in(bytes_of(magic))) &&
         ZSTD_findFrameCompressedSize(bytes.data(), bytes.size()) == bytes.size();
}

}  // namespace

Result<std::optional<ByteView>> ChunkLoader::load_stored(ChunkNumber number) {
  const Chunk& chunk = log_.table.chunks[number];
  const MutableByteView bytes = stored_.take(chunk.end() - chunk.offset);
  const std::size_t size = DREC_TRY(log_.file.read_at(chunk.offset, bytes));
  const ByteView payload = bytes.subspan(sizeof(ChunkHead));
  // The table may have the head from the index, which says nothing about this copy.
  const bool intact = size == bytes.size() &&
                      std::memcmp(bytes.data(), &chunk.head, sizeof(ChunkHead)) == 0 &&
                      checksum(payload) == chunk.head.payload_check;
  return intact ? std::optional{payload} : std::nullopt;
}

Result<std::optional<ByteView>> ChunkLoader::load_plain(ChunkNumber number) {
  const ChunkHead& head = log_.table.chunks[number].head;
  const bool has_dictionary = head.codec == Codec::kZstdWithDictionary;
  if (has_dictionary && !DREC_TRY(load_dictionary_of(number))) return {std::nullopt};
  const std::optional<ByteView> stored = DREC_TRY(load_stored(number));
  if (!stored || head.codec == Codec::kNone) return stored;
  if (!is_one_zstd_frame(*stored)) return invalid_log("a chunk does not decompress");

  if (!context_) context_.reset(ZSTD_createDCtx());
  if (!context_) return system_failure("decompress the log", ENOMEM);
  if (has_dictionary &&
      ZSTD_isError(ZSTD_DCtx_refPrefix(context_.get(), dictionary_.data(), dictionary_.size()))) {
    return system_failure("decompress the log", ENOMEM);
  }
  const MutableByteView plain = plain_.take(head.plain_size);
  if (ZSTD_decompressDCtx(context_.get(), plain.data(), plain.size(), stored->data(),
                          stored->size()) != plain.size()) {
    return invalid_log("a chunk does not decompress");
  }
  return std::optional<ByteView>{plain};
}

// False if it is damaged.
Result<bool> ChunkLoader::load_dictionary_of(ChunkNumber number) {
  const ChunkNumber wanted = *std::prev(std::ranges::upper_bound(log_.dictionaries, number));
  if (dictionary_number_ == wanted) return true;
  const std::optional<ByteView> bytes = DREC_TRY(load_plain(wanted));
  if (!bytes) return false;
  dictionary_.assign(bytes->begin(), bytes->end());
  dictionary_number_ = wanted;
  return true;
}

}  // namespace drec::logformat
