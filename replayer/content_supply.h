// Extracts the log's embedded files, on a thread of its own and ahead of need where it can.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "base/descriptor.h"
#include "logformat/log_reader.h"

namespace drec {

class ContentSupply {
 public:
  // Nothing, if the log has lost the bytes.
  using Extracted = Result<std::optional<Descriptor>>;

  explicit ContentSupply(LogReader& log);
  ~ContentSupply();

  // A file in memory that is the caller's alone. From any thread.
  Extracted take(ContentId content);

 private:
  Extracted extract(ContentId content);
  void extract_ahead();

  struct Ready {
    Descriptor file;
    std::uint64_t size;
  };

  LogReader& log_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<ContentId, std::uint64_t> untouched_;  // With their sizes. Ids ascend with first use.
  std::optional<ContentId> in_progress_;
  std::map<ContentId, Ready> ready_;
  std::uint64_t ready_bytes_ = 0;
  bool stopping_ = false;
  Result<std::jthread> thread_;  // If it failed to start, take() does all the work.
};

}  // namespace drec
