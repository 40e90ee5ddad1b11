// Reading a log. docs/log-format.md specifies the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "base/ids.h"
#include "drec/ending.h"
#include "drec/result.h"
#include "logformat/items.h"
#include "logformat/log_header.h"

namespace drec {

struct StreamItem {
  StreamId stream{};
  // The number, from 1, of the item's first event; for a consequence, that of the next event.
  std::uint64_t first_event = 0;
  Item item;

  bool operator==(const StreamItem&) const = default;
};

// The items of one stream, whatever they wait for.
class StreamCursor {
 public:
  virtual ~StreamCursor() = default;

  // Gives nullopt at the end of what is usable.
  virtual Result<std::optional<Item>> next() = 0;
  // In place of next(): the items of the stream's chunk with that index, in any order.
  virtual Result<std::optional<std::vector<Item>>> read_chunk(std::size_t index) = 0;
};

// Damage is no error: it ends the usable part, and truncation() names it. Errors are failures to
// read, and chunks whose checksum is good but whose content is not. For one thread at a time,
// except that any number may extract files and use cursors.
class LogReader {
 public:
  // Reads the header, the ending and the index; without an index, the head of each chunk.
  static Result<std::unique_ptr<LogReader>> open(const std::filesystem::path& path);
  LogReader(const LogReader&) = delete;
  LogReader& operator=(const LogReader&) = delete;
  ~LogReader();

  int format_version() const;
  const LogHeader& header() const;
  const std::optional<Ending>& ending() const;
  std::uint64_t total_events() const;
  // As stored, after compression.
  std::uint64_t event_bytes() const;
  std::uint64_t file_bytes() const;
  Result<std::vector<std::string>> warnings();

  // The items of all streams in their one fixed order, an After once it no longer waits.
  // Gives nullopt at the end of what is usable.
  Result<std::optional<StreamItem>> next();

  // The other way to read: each stream by itself, once.
  std::unique_ptr<StreamCursor> read_stream(StreamId stream);

  // Of the whole files that are not copies of others: about the memory that extracting each takes.
  std::map<ContentId, std::uint64_t> content_sizes() const;
  // Equal for equal files, in any log. Nothing, if it is damaged or missing.
  Result<std::optional<std::uint64_t>> fingerprint(ContentId content);
  // Replaces the content of `to`, holes kept. False if the bytes are damaged or missing.
  Result<bool> extract(ContentId content, const Descriptor& to);

  // Once reading has ended: checks whatever has not been read. Empty if every byte is intact, every
  // item was delivered and the recording was not aborted; else it says why.
  Result<std::string> truncation();

 private:
  struct Parts;
  class Cursor;
  explicit LogReader(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace drec
