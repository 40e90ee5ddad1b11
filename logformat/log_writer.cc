#include "logformat/log_writer.h"

#include <mutex>

#include "base/error.h"
#include "base/scratch_file.h"
#include "base/text.h"
#include "base/thread.h"
#include "logformat/catch_exceptions.h"
#include "logformat/write_worker.h"

namespace drec {
namespace {

// What a draft may hold back.
constexpr std::size_t kMostDraftWeight = 8 << 20;
constexpr std::uint32_t kMostDraftFiles = 48;  // Each takes a descriptor.

}  // namespace

struct LogWriter::Draft {
  LogHeader header;
  std::optional<std::uint64_t> max_size;
  std::once_flag written_out;
  Descriptor file;
};

LogWriter::LogWriter() : queue_(std::make_unique<logformat::WriteQueue>()) {}

LogWriter::~LogWriter() {
  if (draft_) queue_->abandon();
  queue_->close(std::nullopt);
}

Result<std::unique_ptr<LogWriter>> LogWriter::create(Descriptor file, const LogHeader& header,
                                                     Options options) {
  std::unique_ptr<LogWriter> writer{new LogWriter};
  DREC_TRY(writer->start_worker(std::move(file), header, std::move(options)));
  return writer;
}

std::unique_ptr<LogWriter> LogWriter::create_draft(LogHeader header,
                                                   std::optional<std::uint64_t> max_size) {
  std::unique_ptr<LogWriter> writer{new LogWriter};
  writer->draft_ = std::make_unique<Draft>();
  writer->draft_->header = std::move(header);
  writer->draft_->max_size = max_size;
  return writer;
}

std::unique_ptr<LogWriter> LogWriter::create_discarded() {
  std::unique_ptr<LogWriter> writer{new LogWriter};
  writer->is_discarded_ = true;
  writer->queue_->succeed(0);
  return writer;
}

Result<> LogWriter::start_worker(Descriptor file, const LogHeader& header, Options options) {
  logformat::WriteQueue& queue = *queue_;
  auto worker = std::make_shared<logformat::WriteWorker>(queue, std::move(file), options.max_size,
                                                         logformat::PieceCache::default_folder());
  // Every write is the worker's: there SIGXFSZ and SIGPIPE are blocked, and kill nobody.
  worker_ =
      DREC_TRY(start_thread("drec-log", [&queue, worker = std::move(worker), header,
                                         on_failure = std::move(options.on_failure)]() mutable {
        const Result<std::uint64_t> size =
            logformat::catch_exceptions("write the log", [&] { return worker->run(header); });
        worker.reset();  // Closes the file.
        if (size) return queue.succeed(*size);
        queue.fail(size.error());
        if (on_failure) on_failure();
      }));
  return {};
}

void LogWriter::write_out_draft() {
  if (!draft_) return;
  const auto start = [&]() -> Result<> {
    draft_->file = DREC_TRY(create_scratch_file());
    return start_worker(DREC_TRY(draft_->file.duplicate()), draft_->header, {draft_->max_size});
  };
  std::call_once(draft_->written_out, [&] {
    if (const Result<> started = start(); !started) queue_->fail(started.error());
  });
}

void LogWriter::append(StreamId stream, Item item) {
  if (queue_->push_item(stream, std::move(item)) > kMostDraftWeight) write_out_draft();
}

void LogWriter::warn(std::string warning) { queue_->push_warning(std::move(warning)); }

ContentId LogWriter::embed(Descriptor file, std::string path) {
  const bool can_wait = !draft_ || logformat::is_likely_to_last(file);
  const ContentId content = queue_->push_file(std::move(file), std::move(path));
  if (!can_wait || raw(content) >= kMostDraftFiles) write_out_draft();
  return content;
}

void LogWriter::wait_until_embedded(ContentId content) {
  write_out_draft();
  queue_->wait_until_embedded(content);
}

std::vector<std::string> LogWriter::take_changed_files() { return queue_->take_changed_files(); }

std::optional<Error> LogWriter::failure() const {
  return draft_ ? std::nullopt : queue_->failure();
}

Result<std::uint64_t> LogWriter::finish(const Ending& ending) {
  queue_->close(ending);
  return queue_->wait_for_outcome();
}

Result<Descriptor> LogWriter::finish_draft(const Ending& ending) {
  wait_until_embedded(ContentId{UINT32_MAX});
  for (const std::string& path : take_changed_files()) {
    warn(printable(path) + " changed before it was copied into the log, so the replay may diverge");
  }
  DREC_TRY(finish(ending));
  return std::move(draft_->file);
}

}  // namespace drec
