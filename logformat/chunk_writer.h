// Appends chunks to a file, and keeps the room to close it.
#pragma once

#include <deque>
#include <optional>

#include "base/descriptor.h"
#include "logformat/chunk.h"

namespace drec::logformat {

class ChunkWriter {
 public:
  static constexpr std::size_t kMaxEndingSize = 1024;

  ChunkWriter(Descriptor file, std::optional<std::uint64_t> max_size);

  // How many bytes the payloads of `chunks` more chunks may have in all.
  std::uint64_t room(std::size_t chunks = 1) const;

  // Takes the kind, flags, subject and number from `head`. Past a limit it fails and writes
  // nothing.
  Result<> write(const ChunkHead& head, const Payload& payload);

  // Whether the file has begun, and ends with a whole chunk.
  bool can_close() const { return !heads_.empty() && !broken_; }
  // Writes the ending, the index and the trailer. Returns the size of the file.
  Result<std::uint64_t> close(ByteView ending);

 private:
  Result<> put(ChunkHead head, const Payload& payload);

  Descriptor file_;
  std::uint64_t max_size_;
  std::uint64_t size_ = sizeof(Preamble);  // The preamble goes out with the first chunk.
  std::deque<ChunkHead> heads_;
  bool broken_ = false;
};

}  // namespace drec::logformat
