// What reading has shown about a log's bytes so far.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "logformat/chunk_table.h"

namespace drec::logformat {

class Integrity {
 public:
  explicit Integrity(const ChunkTable& table) : table_(table), checked_(table.chunks.size()) {}

  void note(ChunkNumber number, bool intact) {
    checked_[number] = true;
    if (!intact && !damaged_) damaged_ = number;
  }

  bool is_checked(ChunkNumber number) const { return checked_[number]; }

  // Names the damage that was found first.
  std::optional<std::string> damage() const {
    if (!damaged_) return std::nullopt;
    const Chunk& chunk = table_.chunks[*damaged_];
    const bool has_dictionary = chunk.head.codec == Codec::kZstdWithDictionary;
    return damaged_at(chunk.offset) + (has_dictionary ? ", or in its dictionary" : "");
  }

 private:
  const ChunkTable& table_;
  std::vector<bool> checked_;
  std::optional<ChunkNumber> damaged_;
};

}  // namespace drec::logformat
