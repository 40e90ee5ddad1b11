// What has been found out about a file's code. A campaign asks the same in each of its recordings.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "tracer/control/code/code_file.h"
#include "tracer/control/code/file_reader.h"

namespace drec {

// For any thread.
template <typename Question, typename Answer>
class Answers {
 public:
  template <typename Compute>
  Answer recall(const Question& question, Compute compute) {
    std::unique_lock lock{mutex_};
    if (const auto found = known_.find(question); found != known_.end()) return found->second;
    lock.unlock();  // It can take long.
    Answer answer = compute();
    lock.lock();
    return known_.emplace(question, std::move(answer)).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<Question, Answer> known_;
};

struct Analysis {
  // The same one for as long as the file is sure not to have changed.
  static std::shared_ptr<Analysis> of(const Descriptor& file);

  // By offset and size.
  Answers<std::pair<std::uint64_t, std::uint64_t>, CodeFile::Findings> scans;
  // By the offset of a call.
  Answers<std::uint64_t, std::optional<CodeRange>> displaceable;
  Answers<std::uint64_t, std::vector<std::uint64_t>> slots;
};

}  // namespace drec
