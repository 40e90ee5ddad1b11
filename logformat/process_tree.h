// Works out a recording's processes from its items.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "base/ids.h"
#include "drec/log.h"
#include "logformat/items.h"

namespace drec::logformat {

// One stream may be read long after another, whose process has by then run other programs, or has
// left its pid to a later one. So a pid is only ever looked up in the stream that names it.
class ProcessTree {
 public:
  // For each item, in the log's order.
  Result<> follow(StreamId id, const Item& item);

  // One without threads has not shown up in its stream yet, and finish() leaves it out.
  const std::vector<ProcessInfo>& so_far() const { return processes_; }
  // Its index there, while it lives in that stream.
  std::optional<std::size_t> find(StreamId id, RecordedTid pid) const;

  std::vector<ProcessInfo> finish() &&;

 private:
  using Index = std::size_t;

  struct Stream {
    std::optional<Index> expected;  // The process that a Fork or a LeaveByExec has sent here.
    std::map<RecordedTid, Index> residents;
    RecordedTid current{};  // The process whose task has the turn.
  };

  void apply(Stream& stream, const item::StartProgram& start);
  void apply(Stream& stream, const item::StartTask& start);
  void apply(Stream& stream, const item::Switch& turn);
  void apply(Stream& stream, const item::Fork& fork);
  void apply(Stream& stream, const item::LeaveByExec& leave);
  void apply(Stream& stream, const item::Exit& exit);

  void set_command(ProcessInfo& process, std::span<const std::string> words);
  Index add_child(const Stream& stream, RecordedTid parent);
  Index resident(Stream& stream, RecordedTid pid, RecordedTid parent = {});

  std::vector<ProcessInfo> processes_;
  std::size_t command_memory_ = 0;
  std::map<StreamId, Stream> streams_;  // Those that hold or expect a process.
};

}  // namespace drec::logformat
