// Writing a log. docs/log-format.md specifies the file.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/descriptor.h"
#include "base/ids.h"
#include "drec/ending.h"
#include "drec/result.h"
#include "logformat/items.h"
#include "logformat/log_header.h"

namespace drec {

namespace logformat {
class WriteQueue;
}

// Every method is thread-safe. A worker encodes, compresses and writes, and what was appended
// reaches the file within 300 ms. A log that is cut off holds the items that were appended first.
class LogWriter {
 public:
  struct Options {
    std::optional<std::uint64_t> max_size{};
    // Called once, on the worker, with no lock held; perhaps after finish() has returned.
    std::function<void()> on_failure{};
  };

  // Never seeks, so `file` may be a pipe. Failures to write, even the header, come by failure().
  static Result<std::unique_ptr<LogWriter>> create(Descriptor file, const LogHeader& header,
                                                   Options options);
  // For a log that is probably not wanted. It waits in memory, with no worker and no file embedded,
  // for as long as that is safe and small. Its failures show only in finish_draft().
  static std::unique_ptr<LogWriter> create_draft(LogHeader header,
                                                 std::optional<std::uint64_t> max_size);
  // Drops all that it is given.
  static std::unique_ptr<LogWriter> create_discarded();
  LogWriter(const LogWriter&) = delete;
  LogWriter& operator=(const LogWriter&) = delete;
  // Without finish(), writes what is queued and leaves a log that reads as cut off.
  ~LogWriter();

  bool is_draft() const { return draft_ != nullptr; }
  bool is_discarded() const { return is_discarded_; }

  // Blocks only while the queue is full. After a failure it drops the item.
  // Items are never merged or split, so an After counts the appends to the stream that it names.
  void append(StreamId stream, Item item);
  void warn(std::string warning);

  // Returns at once. Looking for holes moves the file's offset, so it must not be a guest's own.
  ContentId embed(Descriptor file, std::string path);
  // Until the worker no longer needs the file's bytes.
  void wait_until_embedded(ContentId content);
  // Those that changed while they were embedded, or could not be read, since the last call.
  std::vector<std::string> take_changed_files();

  std::optional<Error> failure() const;

  // Writes what is queued, the ending and the index, and returns the size of the file.
  // After a failure it returns that. A log that reached `max_size` has then been closed as aborted.
  Result<std::uint64_t> finish(const Ending& ending);
  // The same for a draft, which is written to a file without a name.
  Result<Descriptor> finish_draft(const Ending& ending);

 private:
  struct Draft;

  LogWriter();

  Result<> start_worker(Descriptor file, const LogHeader& header, Options options);
  void write_out_draft();

  bool is_discarded_ = false;
  std::unique_ptr<Draft> draft_;
  std::unique_ptr<logformat::WriteQueue> queue_;
  std::jthread worker_;
};

}  // namespace drec
