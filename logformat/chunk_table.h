// Where a log's chunks are.
#pragma once

#include <deque>
#include <string>

#include "base/descriptor.h"
#include "logformat/chunk.h"

namespace drec::logformat {

struct Chunk {
  ChunkHead head;
  std::uint64_t offset = 0;

  std::uint64_t end() const { return offset + sizeof head + head.stored_size; }
};

// A position in ChunkTable::chunks.
using ChunkNumber = std::uint32_t;

struct ChunkTable {
  // In the order of the file, as far as the chain of links holds. Payloads are yet to be checked.
  std::deque<Chunk> chunks;
  // Empty if the index and the trailer close the file as they should.
  std::string flaw;
};

// From the index if that is sound, and otherwise by a scan.
Result<ChunkTable> read_chunk_table(const Descriptor& file);

std::string damaged_at(std::uint64_t offset);

}  // namespace drec::logformat
