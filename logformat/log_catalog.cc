#include "logformat/log_catalog.h"

#include <algorithm>

#include "base/error.h"

namespace drec::logformat {
namespace {

Result<int> read_version(const Descriptor& file) {
  const Preamble expected;
  Preamble found;
  const std::size_t size = DREC_TRY(file.read_at(0, mutable_bytes_of(found)));
  if (size == 0) {
    return make_error(ErrorKind::kBadLog, "the file is empty; make a log with `drec record`");
  }
  // What a short file lacks has kept its expected value, and such a log is found to be cut off.
  if (found.magic != expected.magic || found.version == 0) {
    return make_error(ErrorKind::kBadLog, "this is not a drec log; make one with `drec record`");
  }
  if (found.version > kFormatVersion) {
    return needs_newer_drec(fmt::format("format version {}, and this drec reads up to {}",
                                        found.version, kFormatVersion));
  }
  return static_cast<int>(found.version);
}

Result<> check_size(const ChunkHead& head) {
  const auto at_most = [&](std::size_t limit, std::string_view of_what) -> Result<> {
    if (std::max(head.stored_size, head.plain_size) > limit) return past_limit(limit, of_what);
    return {};
  };
  switch (head.kind) {
    case ChunkKind::kItems:
      return at_most(kMaxItemBytesPerChunk, "bytes in a chunk of items");
    case ChunkKind::kDictionary:
      return at_most(kMaxDictionarySize, "bytes in a dictionary");
    case ChunkKind::kWarning:
      return at_most(kMaxWarningSize, "bytes in a warning");
    default:
      return at_most(kMaxPayload, "bytes in a chunk");
  }
}

Result<> check_head(const ChunkHead& head) {
  if (head.kind < ChunkKind::kHeader || head.kind > ChunkKind::kDictionary) {
    return needs_newer_drec("a chunk of an unknown kind");
  }
  if (head.codec > Codec::kZstdWithDictionary) return needs_newer_drec("an unknown codec");
  if (head.flags > kBatchContinues) return needs_newer_drec("a chunk with an unknown flag");
  DREC_TRY(check_size(head));
  const bool has_items = head.kind == ChunkKind::kItems;
  if (head.subject >= kMaxSubjects) {
    return past_limit(kMaxSubjects, has_items ? "streams" : "embedded files");
  }
  if (head.codec == Codec::kNone && head.stored_size != head.plain_size) {
    return invalid_log("a plain chunk has two sizes");
  }
  if (head.codec == Codec::kZstdWithDictionary && !has_items) {
    return invalid_log("a chunk without items uses a dictionary");
  }
  if (has_items && head.number > head.plain_size)
    return invalid_log("a chunk miscounts its events");
  return {};
}

// Nothing but the index and the trailer follows the ending, and they follow nothing else.
bool is_in_place(const LogCatalog& log, ChunkNumber number, ChunkKind kind) {
  return (kind == ChunkKind::kHeader) == (number == 0) &&
         (kind == ChunkKind::kIndex || kind == ChunkKind::kTrailer) == log.ending.has_value();
}

void add_batch(LogCatalog& log, const std::vector<ChunkNumber>& batch) {
  for (const ChunkNumber number : batch) {
    const Chunk& chunk = log.table.chunks[number];
    log.streams[StreamId{chunk.head.subject}].push_back(number);
    log.events += chunk.head.number;
    log.event_bytes += chunk.end() - chunk.offset;
  }
}

Result<> add_file_chunk(LogCatalog& log, ChunkNumber number) {
  const Chunk& chunk = log.table.chunks[number];
  LogCatalog::EmbeddedFile& file = log.files[ContentId{chunk.head.subject}];
  if (file.content) return invalid_log("an embedded file goes on after its end");
  if (chunk.head.kind == ChunkKind::kPiece) {
    file.pieces.push_back(number);
  } else {
    file.content = number;
  }
  log.file_bytes += chunk.end() - chunk.offset;
  return {};
}

Result<> sort_chunks(LogCatalog& log) {
  std::vector<ChunkNumber> batch;
  for (ChunkNumber number = 0; number < log.table.chunks.size(); ++number) {
    const ChunkHead& head = log.table.chunks[number].head;
    DREC_TRY(check_head(head));
    if (!is_in_place(log, number, head.kind)) return invalid_log("its chunks are out of order");
    switch (head.kind) {
      case ChunkKind::kItems:
        if (head.codec == Codec::kZstdWithDictionary && log.dictionaries.empty()) {
          return invalid_log("a chunk lacks its dictionary");
        }
        batch.push_back(number);
        if ((head.flags & kBatchContinues) == 0) add_batch(log, std::exchange(batch, {}));
        break;
      case ChunkKind::kDictionary:
        log.dictionaries.push_back(number);
        log.event_bytes += sizeof head + head.stored_size;
        break;
      case ChunkKind::kPiece:
      case ChunkKind::kContent:
        DREC_TRY(add_file_chunk(log, number));
        break;
      case ChunkKind::kWarning:
        if (log.warnings.size() == kMaxWarnings) return past_limit(kMaxWarnings, "warnings");
        log.warnings.push_back(number);
        break;
      case ChunkKind::kEnding:
        log.ending = number;
        break;
      case ChunkKind::kHeader:
      case ChunkKind::kIndex:
      case ChunkKind::kTrailer:
        break;
    }
  }
  log.has_unfinished_batch = !batch.empty();
  return {};
}

}  // namespace

Result<LogCatalog> read_catalog(Descriptor file) {
  LogCatalog log;
  log.format_version = DREC_TRY(read_version(file));
  log.table = DREC_TRY(read_chunk_table(file));
  log.file = std::move(file);
  if (log.table.chunks.empty()) return lacks_header(log.table.flaw);
  DREC_TRY(sort_chunks(log));
  return log;
}

Error lacks_header(std::string_view flaw) {
  return make_error(ErrorKind::kBadLog, "{}, so even its header is lost; copy or record it again",
                    flaw);
}

}  // namespace drec::logformat
