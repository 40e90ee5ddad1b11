// The threads of one replayed address space. The one that has the turn lives in the host's
// registers, and each of the others is a saved set of them.
#pragma once

#include <map>
#include <optional>

#include "hashcheck/event_hash.h"
#include "logformat/items.h"
#include "replayer/x86_64/xsave_image.h"
#include "syscalls/call.h"

namespace drec {

// A call that has been checked up to its first inputs, and whose record is still to come.
struct EnteredCall {
  Call call;
  bool legacy = false;
  EventHash hash;
  std::size_t inputs = 0;
};

class GuestTasks {
 public:
  // Of the task that has the turn, or had it last.
  RecordedTid pid() const { return pid_; }
  RecordedTid tid() const { return tid_; }

  // Whether that task is still there.
  bool has_current() const { return tasks_.contains(tid_); }
  // That task's, if so.
  std::optional<EnteredCall>& entered_call() { return tasks_.at(tid_).entered_call; }

  // A program's first task. It is what the host's registers hold.
  void start_first(RecordedTid pid, RecordedTid tid);
  // If there is no other, it has the turn.
  Result<> start(const item::StartTask& start, StoppedTask& host);
  Result<> switch_to(const item::Switch& turn, StoppedTask& host);
  void end_task(RecordedTid tid) { tasks_.erase(tid); }
  void end_process(RecordedTid pid);

  struct SavedRegisters {
    Registers general;
    XsaveImage extended;
  };
  struct Task {
    RecordedTid pid{};
    std::optional<SavedRegisters> saved{};  // Unless it has the turn.
    std::optional<EnteredCall> entered_call{};
  };
  const std::map<RecordedTid, Task>& all() const { return tasks_; }

 private:
  std::map<RecordedTid, Task> tasks_;
  RecordedTid pid_{};
  RecordedTid tid_{};
};

}  // namespace drec
