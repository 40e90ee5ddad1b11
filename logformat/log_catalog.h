// An open log, with its chunks sorted by what they are for. It never changes, so threads share it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "base/ids.h"
#include "logformat/chunk_table.h"

namespace drec::logformat {

struct LogCatalog {
  struct EmbeddedFile {
    std::vector<ChunkNumber> pieces;
    std::optional<ChunkNumber> content;  // Absent if the log ends before the file does.
  };

  Descriptor file;
  int format_version = 0;
  ChunkTable table;  // Its first chunk is the header.
  std::map<StreamId, std::vector<ChunkNumber>> streams;
  std::map<ContentId, EmbeddedFile> files;
  std::vector<ChunkNumber> dictionaries;
  std::vector<ChunkNumber> warnings;
  std::optional<ChunkNumber> ending;
  bool has_unfinished_batch = false;  // Its chunks are left out of `streams`.
  std::uint64_t events = 0;
  std::uint64_t event_bytes = 0;
  std::uint64_t file_bytes = 0;
};

Result<LogCatalog> read_catalog(Descriptor file);

// For a log that cannot be used at all.
Error lacks_header(std::string_view flaw);

}  // namespace drec::logformat
