#include "tests/logformat/opened_log.h"

#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <memory>

namespace drec::test {
namespace {

using logformat::ChunkHead;
using logformat::ChunkKind;
using logformat::Codec;

// Larger ones stay compressed: they would only slow a fuzzer down.
constexpr std::size_t kLargestPlainChunk = 512 << 10;

ByteView prefix_for(const ChunkHead& head, ByteView dictionary) {
  return head.codec == Codec::kZstdWithDictionary ? dictionary : ByteView{};
}

Bytes decompress(const ChunkHead& head, ByteView stored, ByteView dictionary) {
  static const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(),
                                                                            ZSTD_freeDCtx};
  if (head.codec != Codec::kNone && head.plain_size <= kLargestPlainChunk) {
    Bytes plain(head.plain_size);
    const ByteView prefix = prefix_for(head, dictionary);
    ZSTD_DCtx_reset(context.get(), ZSTD_reset_session_only);
    ZSTD_DCtx_refPrefix(context.get(), prefix.data(), prefix.size());
    const std::size_t size = ZSTD_decompressDCtx(context.get(), plain.data(), plain.size(),
                                                 stored.data(), stored.size());
    if (size == plain.size()) return plain;
  }
  return {stored.begin(), stored.end()};
}

Bytes compress(const OpenedChunk& chunk, ByteView dictionary) {
  static const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(),
                                                                            ZSTD_freeCCtx};
  if (chunk.head.codec == Codec::kNone) return chunk.plain;
  Bytes stored(ZSTD_compressBound(chunk.plain.size()));
  const ByteView prefix = prefix_for(chunk.head, dictionary);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_refPrefix(context.get(), prefix.data(), prefix.size());
  stored.resize(ZSTD_compress2(context.get(), stored.data(), stored.size(), chunk.plain.data(),
                               chunk.plain.size()));
  return stored;
}

void append(Bytes& to, ByteView bytes) { to.insert(to.end(), bytes.begin(), bytes.end()); }

}  // namespace

OpenedChunk chunk_of_items(StreamId stream, const std::vector<Item>& items) {
  ChunkHead head{.kind = ChunkKind::kItems, .codec = Codec::kZstd, .subject = raw(stream)};
  std::vector<const Item*> pointers;
  for (const Item& item : items) {
    pointers.push_back(&item);
    head.number += count_events(item);
  }
  return {head, message_of(pointers)};
}

OpenedLog open_up(ByteView file) {
  OpenedLog log;
  Bytes dictionary;
  ByteView rest = file.subspan(std::min(file.size(), sizeof(logformat::Preamble)));
  for (ChunkHead head; rest.size() >= sizeof head;) {
    std::memcpy(&head, rest.data(), sizeof head);
    rest = rest.subspan(sizeof head);
    if (head.stored_size > rest.size()) break;
    if (head.kind != ChunkKind::kIndex && head.kind != ChunkKind::kTrailer) {
      log.push_back({head, decompress(head, rest.first(head.stored_size), dictionary)});
    }
    if (head.kind == ChunkKind::kDictionary) dictionary = log.back().plain;
    rest = rest.subspan(head.stored_size);
  }
  return log;
}

Bytes seal(const OpenedLog& log, const Tamper& tamper) {
  Bytes file;
  append(file, bytes_of(logformat::Preamble{}));
  std::uint64_t link = logformat::first_link();
  ByteView dictionary;
  const auto put = [&](const OpenedChunk& chunk) {
    Bytes stored = compress(chunk, dictionary);
    ChunkHead head = chunk.head;
    head.stored_size = static_cast<std::uint32_t>(stored.size());
    head.plain_size = static_cast<std::uint32_t>(chunk.plain.size());
    if (tamper) tamper(head, stored);
    head.payload_check = logformat::checksum(stored);
    head.link = link = logformat::link_of(head, link);
    append(file, bytes_of(head));
    append(file, stored);
    return head;
  };
  OpenedChunk index{{.kind = ChunkKind::kIndex}, {}};
  for (const OpenedChunk& chunk : log) {
    append(index.plain, bytes_of(put(chunk)));
    if (chunk.head.kind == ChunkKind::kDictionary) dictionary = chunk.plain;
  }
  const std::uint64_t index_offset = file.size();
  put(index);
  put({{.kind = ChunkKind::kTrailer, .number = index_offset}, {}});
  return file;
}

}  // namespace drec::test
