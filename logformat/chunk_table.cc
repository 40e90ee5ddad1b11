#include "logformat/chunk_table.h"

#include <optional>
#include <vector>

#include "base/error.h"

namespace drec::logformat {
namespace {

std::uint64_t end_of(const ChunkTable& table) {
  return table.chunks.empty() ? sizeof(Preamble) : table.chunks.back().end();
}

// False if `head` is not the one that was written next.
Result<bool> extend(ChunkTable& table, const ChunkHead& head) {
  const std::uint64_t previous =
      table.chunks.empty() ? first_link() : table.chunks.back().head.link;
  if (head.link != link_of(head, previous)) return false;
  if (table.chunks.size() == kMaxChunks) return past_limit(kMaxChunks, "chunks");
  table.chunks.push_back({head, end_of(table)});
  return true;
}

// Zeros stand for what lies past the end of the file.
Result<ChunkHead> read_head(const Descriptor& file, std::uint64_t offset) {
  ChunkHead head;
  DREC_TRY(file.read_at(offset, mutable_bytes_of(head)));
  return head;
}

// Follows the heads in the file, from the end of `table` to the trailer.
Result<> scan(const Descriptor& file, std::uint64_t size, ChunkTable& table) {
  while (end_of(table) + sizeof(ChunkHead) <= size) {
    const ChunkHead head = DREC_TRY(read_head(file, end_of(table)));
    if (!DREC_TRY(extend(table, head))) {
      table.flaw = damaged_at(end_of(table));
      return {};
    }
    if (end_of(table) > size) {
      table.chunks.pop_back();
      break;
    }
    if (head.kind == ChunkKind::kTrailer) {
      if (end_of(table) < size) {
        table.flaw = fmt::format("stray bytes follow the log's end at byte {}", end_of(table));
      }
      return {};
    }
  }
  table.flaw = fmt::format("the log is cut off at byte {}", size);
  return {};
}

// The entries need no other proof than their own chain. Gives nothing unless that leads, through
// the index itself, to a trailer at the end of the file.
Result<std::optional<ChunkTable>> read_index(const Descriptor& file, std::uint64_t size) {
  const std::optional<ChunkTable> unsound;
  if (size < sizeof(Preamble) + sizeof(ChunkHead)) return unsound;
  const std::uint64_t trailer_offset = size - sizeof(ChunkHead);
  const ChunkHead trailer = DREC_TRY(read_head(file, trailer_offset));
  if (trailer.kind != ChunkKind::kTrailer) return unsound;

  ChunkTable table;
  std::vector<ChunkHead> entries;
  for (Chunk index{{}, trailer.number}; index.offset < trailer_offset; index.offset = index.end()) {
    index.head = DREC_TRY(read_head(file, index.offset));
    if (index.head.kind != ChunkKind::kIndex || index.head.stored_size > kMaxPayload)
      return unsound;
    entries.assign(index.head.stored_size / sizeof(ChunkHead), {});
    DREC_TRY(file.read_at(
        index.offset + sizeof(ChunkHead),
        {reinterpret_cast<std::uint8_t*>(entries.data()), entries.size() * sizeof(ChunkHead)}));
    for (const ChunkHead& entry : entries) {
      if (!DREC_TRY(extend(table, entry))) return unsound;
    }
  }
  if (end_of(table) != trailer.number) return unsound;
  DREC_TRY(scan(file, size, table));
  if (!table.flaw.empty()) return unsound;
  return std::optional{std::move(table)};
}

}  // namespace

Result<ChunkTable> read_chunk_table(const Descriptor& file) {
  const std::uint64_t size = DREC_TRY(file.size());
  if (std::optional<ChunkTable> indexed = DREC_TRY(read_index(file, size))) {
    return std::move(*indexed);
  }
  ChunkTable table;
  DREC_TRY(scan(file, size, table));
  if (table.flaw.empty()) table.flaw = "the log's index is damaged";
  return table;
}

std::string damaged_at(std::uint64_t offset) {
  return fmt::format("the log is damaged in the chunk at byte {}", offset);
}

}  // namespace drec::logformat
