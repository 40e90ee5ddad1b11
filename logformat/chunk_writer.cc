#include "logformat/chunk_writer.h"

#include <sys/uio.h>

#include <algorithm>
#include <vector>

#include "base/error.h"

namespace drec::logformat {
namespace {

constexpr std::size_t kHeadsPerIndexChunk = 16384;
// The ending, the index and the trailer count against kMaxChunks too.
constexpr std::size_t kMaxChunksBeforeEnding = kMaxChunks - kMaxChunks / kHeadsPerIndexChunk - 2;

std::uint64_t size_of_closing(std::size_t chunks_before) {
  const std::size_t indexed = chunks_before + 1;
  const std::size_t index_chunks = (indexed + kHeadsPerIndexChunk - 1) / kHeadsPerIndexChunk;
  return ChunkWriter::kMaxEndingSize + (1 + indexed + index_chunks + 1) * sizeof(ChunkHead);
}

iovec part(ByteView bytes) { return {const_cast<std::uint8_t*>(bytes.data()), bytes.size()}; }

Result<> write_all(const Descriptor& file, std::span<iovec> parts) {
  while (!parts.empty()) {
    const ssize_t count = writev(file.get(), parts.data(), static_cast<int>(parts.size()));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return system_failure("write the log");
    auto done = static_cast<std::size_t>(count);
    for (; !parts.empty() && done >= parts[0].iov_len; parts = parts.subspan(1)) {
      done -= parts[0].iov_len;
    }
    if (done > 0)
      parts[0] = {static_cast<char*>(parts[0].iov_base) + done, parts[0].iov_len - done};
  }
  return {};
}

}  // namespace

ChunkWriter::ChunkWriter(Descriptor file, std::optional<std::uint64_t> max_size)
    : file_(std::move(file)), max_size_(max_size.value_or(UINT64_MAX)) {}

std::uint64_t ChunkWriter::room(std::size_t chunks) const {
  if (heads_.size() + chunks > kMaxChunksBeforeEnding) return 0;
  const std::uint64_t taken =
      size_ + chunks * sizeof(ChunkHead) + size_of_closing(heads_.size() + chunks);
  return max_size_ - std::min(max_size_, taken);
}

Result<> ChunkWriter::write(const ChunkHead& head, const Payload& payload) {
  if (heads_.size() >= kMaxChunksBeforeEnding) {
    return failure("the log reached the format's limit of {} chunks; record a shorter run",
                   kMaxChunks);
  }
  if (head.subject >= kMaxSubjects) {
    return failure(
        "the log reached the format's limit of {} programs or files; record a shorter run",
        kMaxSubjects);
  }
  if (const std::uint64_t left = room(); left == 0 || payload.stored.size() > left) {
    return failure("the log reached its size limit of {} bytes; raise the limit (--max-size)",
                   max_size_);
  }
  return put(head, payload);
}

Result<std::uint64_t> ChunkWriter::close(ByteView ending) {
  DREC_TRY(put({.kind = ChunkKind::kEnding}, Payload::uncompressed(ending)));
  const std::uint64_t index_offset = size_;
  const std::size_t indexed = heads_.size();
  for (std::size_t first = 0; first < indexed; first += kHeadsPerIndexChunk) {
    const std::size_t last = std::min(indexed, first + kHeadsPerIndexChunk);
    const std::vector<ChunkHead> heads(heads_.begin() + first, heads_.begin() + last);
    const ByteView bytes{reinterpret_cast<const std::uint8_t*>(heads.data()),
                         heads.size() * sizeof(ChunkHead)};
    DREC_TRY(put({.kind = ChunkKind::kIndex}, Payload::uncompressed(bytes)));
  }
  DREC_TRY(put({.kind = ChunkKind::kTrailer, .number = index_offset}, {}));
  return size_;
}

Result<> ChunkWriter::put(ChunkHead head, const Payload& payload) {
  head.codec = payload.codec;
  head.stored_size = static_cast<std::uint32_t>(payload.stored.size());
  head.plain_size = static_cast<std::uint32_t>(payload.plain_size);
  head.payload_check = checksum(payload.stored);
  head.link = link_of(head, heads_.empty() ? first_link() : heads_.back().link);

  const Preamble preamble;
  std::array parts{part(heads_.empty() ? bytes_of(preamble) : ByteView{}), part(bytes_of(head)),
                   part(payload.stored)};
  broken_ = true;
  DREC_TRY(write_all(file_, parts));
  heads_.push_back(head);
  size_ += sizeof head + payload.stored.size();
  broken_ = false;
  return {};
}

}  // namespace drec::logformat
