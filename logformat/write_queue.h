// What lies between a LogWriter's callers and its worker. It decides what is written next, and with
// how much effort.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "drec/ending.h"
#include "logformat/compressor.h"
#include "logformat/file_embedder.h"
#include "logformat/items.h"

namespace drec::logformat {

struct QueuedItem {
  StreamId stream{};
  Item item;
  std::size_t weight = 0;
  std::chrono::steady_clock::time_point due;
};

namespace task {

struct WriteWarning {
  std::string text;
};

struct WriteBatch {
  std::vector<QueuedItem> items;
  Effort effort;
};

struct ContinueFile {
  const FileToEmbed* file;  // Valid until file_embedded() or fail().
  Effort effort;
};

struct Close {
  std::optional<Ending> ending;
};

}  // namespace task

using WriteTask =
    std::variant<task::WriteWarning, task::WriteBatch, task::ContinueFile, task::Close>;

class WriteQueue {
 public:
  // For the callers.
  std::size_t push_item(StreamId stream, Item item);  // Returns the weight of all that wait.
  void push_warning(std::string text);
  ContentId push_file(Descriptor descriptor, std::string path);
  void wait_until_embedded(ContentId content);
  std::vector<std::string> take_changed_files();
  // Only the first call counts. Nothing more is accepted.
  void close(std::optional<Ending> ending);
  // The worker leaves what is queued unwritten.
  void abandon();
  std::optional<Error> failure() const;
  Result<std::uint64_t> wait_for_outcome();

  // For the worker. `room` is how much more the log may hold.
  WriteTask wait_for_task(std::uint64_t room);
  void file_embedded(bool changed);
  void fail(Error error);
  void succeed(std::uint64_t file_size);

 private:
  struct QueuedFile {
    FileToEmbed file;
    std::uint64_t items_before = 0;  // How many had ever been pushed when it was.
  };

  bool accepts() const { return !closed_ && !outcome_; }
  WriteTask choose_between_file_and_items(std::uint64_t room);
  task::WriteBatch take_batch(std::uint64_t most_items);
  Effort effort() const;

  mutable std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_progressed_;

  std::deque<QueuedItem> items_;
  std::size_t item_weight_ = 0;
  std::uint64_t items_taken_ = 0;
  bool items_had_last_turn_ = false;

  std::deque<QueuedFile> files_;
  std::uint64_t file_weight_ = 0;
  std::uint32_t files_pushed_ = 0;
  int file_waiters_ = 0;
  std::vector<std::string> changed_files_;

  std::deque<std::string> warnings_;
  std::size_t warnings_pushed_ = 0;

  bool closed_ = false;
  bool abandoned_ = false;
  std::optional<Ending> ending_;
  std::optional<Result<std::uint64_t>> outcome_;
};

}  // namespace drec::logformat
