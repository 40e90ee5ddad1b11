#include "logformat/log_writer.h"

#include "base/error.h"
#include "base/thread.h"
#include "logformat/catch_exceptions.h"
#include "logformat/write_worker.h"

namespace drec {

LogWriter::LogWriter() : queue_(std::make_unique<logformat::WriteQueue>()) {}

LogWriter::~LogWriter() { queue_->close(std::nullopt); }

Result<std::unique_ptr<LogWriter>> LogWriter::create(Descriptor file, const LogHeader& header,
                                                     Options options) {
  std::unique_ptr<LogWriter> writer{new LogWriter};
  logformat::WriteQueue& queue = *writer->queue_;
  auto worker = std::make_shared<logformat::WriteWorker>(queue, std::move(file), options.max_size,
                                                         logformat::PieceCache::default_folder());
  // Every write is the worker's: there SIGXFSZ and SIGPIPE are blocked, and kill nobody.
  writer->worker_ =
      DREC_TRY(start_thread("drec-log", [&queue, worker = std::move(worker), header,
                                         on_failure = std::move(options.on_failure)]() mutable {
        const Result<std::uint64_t> size =
            logformat::catch_exceptions("write the log", [&] { return worker->run(header); });
        worker.reset();  // Closes the file.
        if (size) return queue.succeed(*size);
        queue.fail(size.error());
        if (on_failure) on_failure();
      }));
  return writer;
}

void LogWriter::append(StreamId stream, Item item) { queue_->push_item(stream, std::move(item)); }

void LogWriter::warn(std::string warning) { queue_->push_warning(std::move(warning)); }

ContentId LogWriter::embed(Descriptor file, std::string path) {
  return queue_->push_file(std::move(file), std::move(path));
}

void LogWriter::wait_until_embedded(ContentId content) { queue_->wait_until_embedded(content); }

std::vector<std::string> LogWriter::take_changed_files() { return queue_->take_changed_files(); }

std::optional<Error> LogWriter::failure() const { return queue_->failure(); }

Result<std::uint64_t> LogWriter::finish(const Ending& ending) {
  queue_->close(ending);
  return queue_->wait_for_outcome();
}

}  // namespace drec
