// Copies files into the log, a piece at a time so that items can go in between.
#pragma once

#include <sys/stat.h>

#include <map>
#include <optional>
#include <string>

#include "base/file_version.h"
#include "logformat/chunk_writer.h"
#include "logformat/compressor.h"
#include "logformat/content_hash.h"
#include "logformat/message_encoder.h"
#include "logformat/piece_cache.h"

namespace drec::logformat {

struct FileToEmbed {
  ContentId content{};
  Descriptor descriptor;
  std::string path;
  struct stat status {};  // When it was handed over. All zero if that failed.
};

// Programs are replaced rather than rewritten, but data that was written lately may soon be again.
bool is_likely_to_last(const Descriptor& file);

class FileEmbedder {
 public:
  enum class Progress { kUnfinished, kEmbedded, kEmbeddedButChanged };

  FileEmbedder(ChunkWriter& chunks, MessageEncoder& encoder, Compressor& compressor,
               PieceCache& cache)
      : chunks_(chunks), encoder_(encoder), compressor_(compressor), cache_(cache) {}

  // Call it with the same file until that is embedded.
  Result<Progress> step(const FileToEmbed& file, Effort effort);

 private:
  // One reading of a file, front to back.
  struct Pass {
    bool stores = false;  // Otherwise it only finds out whether the log has these bytes already.
    bool public_program = false;
    bool settled = false;
    bool incomplete = false;
    std::uint64_t offset = 0;
    std::uint64_t data_end = 0;  // Of the extent that `offset` is in.
    Hash128 hash{};
  };

  void begin_pass(const FileToEmbed& file, bool stores);
  ByteView read_piece(const FileToEmbed& file);
  Payload compress_piece(ByteView piece, Hash128 hash, Effort effort);
  Result<Progress> end_pass(const FileToEmbed& file);
  Result<> write_content(const FileToEmbed& file, const Content& content);

  ChunkWriter& chunks_;
  MessageEncoder& encoder_;
  Compressor& compressor_;
  PieceCache& cache_;
  ScratchBuffer piece_;
  std::optional<Pass> pass_;
  std::uint64_t cached_in_a_hurry_ = 0;
  std::map<std::uint64_t, std::map<Hash128, ContentId>> stored_;  // By size, then by hash.
  std::map<FileVersion, Content> unchanging_;
};

}  // namespace drec::logformat
