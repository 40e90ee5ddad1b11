// What a log tells of each process without a replay.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "drec/log.h"
#include "workflows/report/pipe_ends.h"

namespace drec::reporting {

using ProcessIndex = std::size_t;

// Between two items of a stream.
struct StreamPlace {
  StreamId stream{};
  std::uint64_t items = 0;
};

struct ProcessHistory {
  ProcessInfo info{};
  std::vector<std::string> parents_command{};  // When it made this one.
  std::vector<ProcessIndex> children{};
  std::vector<RecordedTid> threads{};  // In the order of their starts, which ids need not keep.
  std::optional<StreamPlace> end{};    // Just ahead of its exit, or where the log leaves it.
  std::uint64_t last_event = 0;        // Counted within that stream.

  // How its parent collected it.
  struct Reaping {
    std::size_t order = 0;
    bool is_late = false;  // The parent started no child afterwards.
  };
  std::optional<Reaping> reaping{};

  // The signal for the crash, rather than one that its handler raised.
  struct CrashSignal {
    item::Signal signal;
    std::uint64_t event;
    int open_handlers;  // Its own, and those of signals that came within that.
  };
  std::optional<CrashSignal> crash_signal{};

  std::optional<RecordedTid> ending_thread{};  // It exited, or took the last signal.
  std::map<RecordedTid, Call> open_calls{};    // Those that its threads were in at the end.
  std::map<RecordedTid, GuestAddress> refused_locks{};  // The last futex that gave EDEADLK.
  PipeEnds pipes{};                                     // Empty if it exited.
  bool is_in_fault = false;     // No handler has returned from its last fault.
  bool has_complained = false;  // It wrote to its stderr.

  int exit_status() const { return info.ending ? info.ending->exit_status() : 0; }
  // 0 unless one killed it.
  int fatal_signal() const;
  // The log ends before it does, or a signal from outside ended it.
  bool was_cut_short() const;
};

struct Survey {
  std::vector<ProcessHistory> processes;  // Children come after their parent.
  std::optional<Ending> ending;
  std::string truncation;

  bool has_timed_out() const { return ending && ending->kind == Ending::Kind::kTimedOut; }
};

// Whether a process gets it for what it did itself.
bool is_crash_signal(int number);

Result<Survey> survey_log(const std::filesystem::path& log);

}  // namespace drec::reporting
