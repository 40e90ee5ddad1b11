#include "logformat/log_reader.h"

#include <fcntl.h>

#include <atomic>
#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "logformat/catch_exceptions.h"
#include "logformat/message_decoder.h"
#include "logformat/shelf.h"
#include "logformat/stream_merger.h"

namespace drec {

using logformat::ChunkNumber;
using logformat::Content;
using logformat::LogCatalog;

namespace {

// Errors of `body` come back with the log's name in front.
template <typename Body>
auto reading(const std::filesystem::path& path, Body body) -> decltype(body()) {
  auto result = logformat::catch_exceptions("read the log", body);
  if (result) return result;
  return make_error(result.error().kind, "{}: {}", printable(path.native()),
                    result.error().message);
}

// Opening a FIFO or a device has effects of its own, so they are refused by name.
Result<Descriptor> open_regular_file(const std::filesystem::path& path) {
  std::error_code unknown;
  const std::filesystem::file_status status = std::filesystem::status(path, unknown);
  if (!unknown && !is_regular_file(status)) {
    return make_error(ErrorKind::kBadLog, "{}: {}", printable(path.native()),
                      is_directory(status)
                          ? "this is a folder; name a log that `drec record` made"
                          : "this is not a regular file; copy the log into one first");
  }
  return Descriptor::open(path, O_RDONLY | O_NONBLOCK);
}

Result<> write_keeping_holes(const Descriptor& to, std::uint64_t offset, ByteView piece) {
  for (ByteView rest = piece;;) {
    const ByteView run = logformat::first_data_run(rest);
    if (run.empty()) return {};
    DREC_TRY(to.write_at(offset + (run.data() - piece.data()), run));
    rest = rest.subspan(run.data() - rest.data() + run.size());
  }
}

}  // namespace

struct LogReader::Parts {
  Parts(std::filesystem::path log_path, LogCatalog catalog)
      : path(std::move(log_path)), log(std::move(catalog)) {}

  // Nullopt if the chunk is damaged.
  Result<std::optional<ByteView>> load(logformat::ChunkLoader& with, ChunkNumber number) {
    const std::optional<ByteView> plain = DREC_TRY(with.load_plain(number));
    note(number, plain.has_value());
    return plain;
  }
  Result<std::optional<ByteView>> load(ChunkNumber number) { return load(loader, number); }

  void note(ChunkNumber number, bool intact) {
    const std::lock_guard lock{integrity_mutex};
    integrity.note(number, intact);
  }

  Result<> read_header_and_ending();
  Result<std::optional<Content>> find_content(logformat::ChunkLoader& with, ContentId id);
  Result<bool> extract(ContentId id, const Descriptor& to);
  Result<bool> copy_pieces(logformat::ChunkLoader& with, const Content& content,
                           const Descriptor& to);
  Result<std::string> truncation();

  std::filesystem::path path;
  LogCatalog log;
  logformat::ChunkLoader loader{log};
  logformat::Shelf<logformat::ChunkLoader> chunk_loaders;
  logformat::Shelf<logformat::ItemLoader> item_loaders;
  std::mutex integrity_mutex;
  logformat::Integrity integrity{log.table};
  logformat::StreamMerger merger{log, integrity};
  LogHeader header;
  std::optional<Ending> ending;
  std::atomic<bool> lost_a_file = false;
  std::atomic<std::size_t> streams_read_to_end = 0;  // By cursors.
};

class LogReader::Cursor final : public StreamCursor {
 public:
  Cursor(Parts& parts, std::span<const ChunkNumber> chunks)
      : parts_(parts), loader_(parts.item_loaders.borrow(parts.log)), chunks_(chunks) {}

  Result<std::optional<Item>> next() override {
    while (next_item_ == items_.size()) {
      if (chunks_.empty()) {
        if (std::exchange(has_begun_, false)) ++parts_.streams_read_to_end;
        return {std::nullopt};
      }
      auto loaded = DREC_TRY(reading(parts_.path, [&] { return loader_->load(chunks_); }));
      parts_.note(chunks_.front(), loaded.has_value());
      if (!loaded) return {std::nullopt};
      items_ = std::move(*loaded);
      next_item_ = 0;
      chunks_ = chunks_.subspan(1);
      has_begun_ = true;
    }
    return {std::move(items_[next_item_++])};
  }

  Result<std::optional<std::vector<Item>>> read_chunk(std::size_t index) override {
    if (index >= chunks_.size()) return {std::nullopt};
    return reading(parts_.path, [&] { return loader_->load(chunks_.subspan(index)); });
  }

 private:
  Parts& parts_;
  logformat::Shelf<logformat::ItemLoader>::Loan loader_;
  std::span<const ChunkNumber> chunks_;  // Those after `items_`.
  std::vector<Item> items_;
  std::size_t next_item_ = 0;
  bool has_begun_ = false;
};

Result<> LogReader::Parts::read_header_and_ending() {
  const std::optional<ByteView> first = DREC_TRY(load(0));
  if (!first) return logformat::lacks_header(*integrity.damage());
  header = DREC_TRY(logformat::decode_header(*first));
  if (!log.ending) return {};
  if (const std::optional<ByteView> last = DREC_TRY(load(*log.ending))) {
    ending = DREC_TRY(logformat::decode_ending(*last));
  }
  return {};
}

Result<std::optional<Content>> LogReader::Parts::find_content(logformat::ChunkLoader& with,
                                                              ContentId id) {
  const auto file = log.files.find(id);
  if (file == log.files.end() || !file->second.content) return {std::nullopt};
  const std::optional<ByteView> message = DREC_TRY(load(with, *file->second.content));
  if (!message) return {std::nullopt};
  return {DREC_TRY(logformat::decode_content(*message))};
}

Result<bool> LogReader::Parts::extract(ContentId id, const Descriptor& to) {
  const auto own_loader = chunk_loaders.borrow(log);
  const std::optional<Content> content = DREC_TRY(find_content(*own_loader, id));
  if (!content) return false;
  DREC_TRY(to.resize(0));
  DREC_TRY(to.resize(content->size));
  return copy_pieces(*own_loader, *content, to);
}

Result<bool> LogReader::Parts::copy_pieces(logformat::ChunkLoader& with, const Content& content,
                                           const Descriptor& to) {
  const auto source = log.files.find(content.stored_as);
  if (source == log.files.end()) return false;
  logformat::Hash128 hash;
  std::uint64_t end = 0;
  for (const ChunkNumber number : source->second.pieces) {
    const std::uint64_t offset = log.table.chunks[number].head.number;
    const std::optional<ByteView> piece = DREC_TRY(load(with, number));
    if (!piece) return false;
    if (offset < end || offset % kPageSize != 0 || offset > content.size ||
        piece->size() > content.size - offset) {
      return logformat::invalid_log("a piece of an embedded file is out of place");
    }
    end = offset + piece->size();
    hash = hash + logformat::hash_pages(offset, *piece);
    DREC_TRY(write_keeping_holes(to, offset, *piece));
  }
  return hash == content.hash;
}

Result<std::string> LogReader::Parts::truncation() {
  for (ChunkNumber number = 0; number < log.table.chunks.size() && !integrity.damage(); ++number) {
    if (integrity.is_checked(number)) continue;
    integrity.note(number, DREC_TRY(loader.load_stored(number)).has_value());
  }
  if (std::optional<std::string> damage = integrity.damage()) return std::move(*damage);
  if (!log.table.flaw.empty()) return log.table.flaw;
  if (ending && ending->kind == Ending::Kind::kAborted) {
    return "the recording was aborted: " + printable(ending->reason);
  }
  if (lost_a_file) return std::string{"a file in the log is missing or does not match its hash"};
  const bool delivered = merger.delivered_everything() || streams_read_to_end == log.streams.size();
  if (log.has_unfinished_batch || !delivered) {
    return std::string{"the log lacks an event or a file that the rest of it depends on"};
  }
  return std::string{};
}

LogReader::LogReader(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

LogReader::~LogReader() = default;

Result<std::unique_ptr<LogReader>> LogReader::open(const std::filesystem::path& path) {
  Descriptor file = DREC_TRY(open_regular_file(path));
  return reading(path, [&]() -> Result<std::unique_ptr<LogReader>> {
    LogCatalog log = DREC_TRY(logformat::read_catalog(std::move(file)));
    auto parts = std::make_unique<Parts>(path, std::move(log));
    DREC_TRY(parts->read_header_and_ending());
    return std::unique_ptr<LogReader>{new LogReader{std::move(parts)}};
  });
}

int LogReader::format_version() const { return parts_->log.format_version; }

const LogHeader& LogReader::header() const { return parts_->header; }

const std::optional<Ending>& LogReader::ending() const { return parts_->ending; }

std::uint64_t LogReader::total_events() const { return parts_->log.events; }

std::uint64_t LogReader::event_bytes() const { return parts_->log.event_bytes; }

std::uint64_t LogReader::file_bytes() const { return parts_->log.file_bytes; }

Result<std::vector<std::string>> LogReader::warnings() {
  return reading(parts_->path, [&]() -> Result<std::vector<std::string>> {
    std::vector<std::string> warnings;
    for (const ChunkNumber number : parts_->log.warnings) {
      const std::optional<ByteView> text = DREC_TRY(parts_->load(number));
      if (text) warnings.emplace_back(text->begin(), text->end());
    }
    return warnings;
  });
}

Result<std::optional<StreamItem>> LogReader::next() {
  return reading(parts_->path, [&] { return parts_->merger.next(); });
}

std::unique_ptr<StreamCursor> LogReader::read_stream(StreamId stream) {
  std::span<const ChunkNumber> chunks;
  const auto& streams = parts_->log.streams;
  if (const auto found = streams.find(stream); found != streams.end()) chunks = found->second;
  return std::make_unique<Cursor>(*parts_, chunks);
}

std::map<ContentId, std::uint64_t> LogReader::content_sizes() const {
  std::map<ContentId, std::uint64_t> sizes;
  for (const auto& [id, file] : parts_->log.files) {
    if (!file.content) continue;
    for (const ChunkNumber piece : file.pieces) {
      sizes[id] += parts_->log.table.chunks[piece].head.plain_size;
    }
  }
  return sizes;
}

Result<std::optional<std::uint64_t>> LogReader::fingerprint(ContentId content) {
  const std::optional<Content> found = DREC_TRY(
      reading(parts_->path, [&] { return parts_->find_content(parts_->loader, content); }));
  return found ? std::optional{found->hash.low ^ found->size} : std::nullopt;
}

Result<bool> LogReader::extract(ContentId content, const Descriptor& to) {
  const bool whole = DREC_TRY(reading(parts_->path, [&] { return parts_->extract(content, to); }));
  if (!whole) parts_->lost_a_file = true;
  return whole;
}

Result<std::string> LogReader::truncation() {
  return reading(parts_->path, [&] { return parts_->truncation(); });
}

}  // namespace drec
