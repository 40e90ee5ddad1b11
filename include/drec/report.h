// Finding out how and where a recorded guest failed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "drec/ending.h"
#include "drec/log.h"
#include "drec/replay.h"
#include "drec/result.h"

namespace drec {

/// Why a thread does not get on.
struct ThreadWait {
  /// "mutex", "rwlock", "condition", "semaphore", "barrier", "join", "futex", "child", "pipe",
  /// "sleep", "signal", "call" (any other) or "computing". Later releases may add kinds.
  std::string kind;
  std::string text{};     ///< One line for people; the wording may change.
  std::vector<int> on{};  ///< The threads or processes that it waits for, where they are known.
  std::optional<std::string> variable{};  ///< What the source calls the lock, if it is static.
};

struct ThreadReport {
  int pid = 0;
  int tid = 0;
  std::vector<StackFrame> stack{};  ///< Innermost first. A deep one lacks its middle:
  std::size_t omitted_frames = 0;   ///< so many frames,
  std::size_t omitted_at = 0;       ///< which belong ahead of this index.
  /// The index of the program's own innermost frame, past the C library and sanitizers.
  std::optional<std::size_t> own_frame{};
  std::optional<ThreadWait> wait{};
};

struct Report {
  std::optional<Ending> ending;  ///< Of the recording. Absent if the log has lost its end.
  std::string truncation;        ///< Empty, or why the log ends early.
  /// If that kept the replay from reaching the failure, `threads` is empty.
  std::optional<Divergence> divergence;

  /// From the first process down to the one that the rest is about. Never empty. Each ancestor has
  /// the command that it ran when it made the next.
  std::vector<ProcessInfo> lineage;
  std::vector<ProcessInfo> other_crashes;  ///< Without their parents.
  std::vector<ProcessInfo> also_stuck;     ///< Likewise: the other processes of a hang.

  /// "crash", "stack overflow", "abort", "sanitizer", "deadlock", "hang", "killed", "exit" or
  /// "unknown". Later releases may add causes.
  std::string cause;
  std::string summary;        ///< One line for people; the wording may change.
  std::optional<int> signal;  ///< It counts even if a handler then ended the process.
  std::optional<std::uint64_t> fault_address;
  /// The own frame of the thread that failed. For a leak, the place of the allocation.
  std::optional<StackFrame> location;
  /// The one that failed comes first. Those of the first few processes in `also_stuck` come last.
  std::vector<ThreadReport> threads;
  /// In each, a thread waits for the next, and the last for the first.
  std::vector<std::vector<int>> deadlocks;
  std::vector<Event> last_events;  ///< Of the process, up to the failure.
  std::string output;              ///< A sanitizer's report, or the last lines that it printed.
};

struct ReportOptions {
  std::optional<int> pid{};  ///< In place of the process that failed first.
  /// Searched for separate debug files, ahead of the log's folder and the usual places.
  std::vector<std::filesystem::path> debug_folders{};
  bool may_handle_sigsegv = false;  ///< As in ReplayOptions.
  std::function<void(std::uint64_t done, std::uint64_t total)> on_progress{};  ///< Likewise.
};

/// Replays the log, at most twice.
Result<Report> report(const std::filesystem::path& log, const ReportOptions& options = {});

}  // namespace drec
