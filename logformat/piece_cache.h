// The user's cache of compressed pieces of programs and libraries. It only ever saves time: every
// failure, and every entry that is not exactly what was stored, counts as a miss.
#pragma once

#include <filesystem>
#include <optional>

#include "base/descriptor.h"
#include "logformat/chunk.h"
#include "logformat/scratch_buffer.h"

namespace drec::logformat {

class PieceCache {
 public:
  static constexpr std::uint64_t kCapacity = std::uint64_t{256} << 20;

  // From XDG_CACHE_HOME or HOME. Empty if neither is an absolute path.
  static std::filesystem::path default_folder();

  explicit PieceCache(std::filesystem::path folder, std::uint64_t capacity = kCapacity);

  // Creates the folder on first use. False if that fails, or if other users can get into it.
  bool is_usable();
  // One run may fill half of the cache, so that a huge program does not push out everything else.
  bool accepts_more() const { return stored_bytes_ < capacity_ / 2; }

  // `key` is a hash of the plain bytes. The result is valid until the next call.
  std::optional<Payload> find(Hash128 key, std::size_t plain_size);
  void store(Hash128 key, const Payload& payload);

  // Removes the oldest entries, if this run has pushed the cache past its capacity.
  void trim();

 private:
  std::filesystem::path path_;
  std::uint64_t capacity_;
  std::optional<Descriptor> folder_;
  std::uint64_t stored_bytes_ = 0;
  ScratchBuffer entry_;
};

}  // namespace drec::logformat
