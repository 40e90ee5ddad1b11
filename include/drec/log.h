// Reading a log without running it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "drec/ending.h"
#include "drec/result.h"

namespace drec {

/// One process, from its start to its end: an exec does not make another.
struct ProcessInfo {
  int pid = 0;  ///< As the guest saw it. A later process may have the same.
  /// The process that made it, as an earlier index of LogInfo::process_tree. The first has none.
  std::optional<std::size_t> parent;
  /// The arguments of the last program that it started, or else those that its parent had when it
  /// was made. Long ones are cut off.
  std::vector<std::string> command;
  std::optional<Ending> ending;  ///< kExited or kKilled. Absent if the log ends first.
  std::uint64_t threads = 0;     ///< All that it ever had, the first included.
};

/// The CPU that recorded.
struct CpuInfo {
  std::string model;
  std::string level;  ///< As `--cpu` takes it, such as "native".
  /// Those that the guest was offered and a replay needs, named as in /proc/cpuinfo.
  std::vector<std::string> features;
};

struct LogInfo {
  int format_version = 0;
  std::vector<std::string> command;
  std::string directory;  ///< Where the guest started.
  CpuInfo cpu;
  std::optional<Ending> ending;  ///< Absent if the log has lost its end.
  std::string truncation;        ///< Empty, or why the log ends before the guest did.
  std::uint64_t events = 0;
  std::uint64_t fast_path_events = 0;
  std::uint64_t processes = 0;
  std::uint64_t threads = 0;  ///< Of all processes, the first of each included.
  std::uint64_t signals = 0;
  std::uint64_t positions = 0;    ///< Events that came in the middle of the guest's own code.
  std::uint64_t event_bytes = 0;  ///< As stored, after compression.
  std::uint64_t file_bytes = 0;   ///< Likewise, for the embedded files.
  std::vector<std::string> warnings;
  /// Every process. Children come after their parent, in the order in which it made them.
  std::vector<ProcessInfo> process_tree;
};

Result<LogInfo> read_info(const std::filesystem::path& log);

/// Later releases may add kinds.
enum class EventKind {
  kSyscall,
  kInstruction,
  kSignal,
  kExit,        ///< Of a whole process. The event's `tid` is its `pid`.
  kSwitch,      ///< The event's thread takes over from another that shares its memory.
  kAllocation,  ///< A call of malloc or its kin that drec made fail.
};

struct Event {
  std::uint64_t number = 0;  ///< From 1, the same wherever drec names an event.
  int pid = 0;
  int tid = 0;
  EventKind kind = EventKind::kSyscall;
  std::string name;  ///< Such as "openat", "rdtsc", "SIGSEGV", "switch" or "exit".
  /// What a call returned (-errno on failure), or the exit status. Otherwise absent.
  std::optional<std::int64_t> result;
  /// For an event that interrupted the guest's own code, the address of the next instruction.
  /// For a switch, that is in the thread that was interrupted.
  std::optional<std::uint64_t> position;
  bool injected = false;  ///< The result is a fault that drec gave the guest on purpose.
  std::string text;       ///< One line of printable ASCII in the manner of strace; it may change.
};

struct EventFilter {
  std::uint64_t from = 1;
  std::uint64_t to = UINT64_MAX;  ///< Inclusive.
  std::optional<int> pid{};       ///< With all its threads, and without its children.
};

struct EventsRead {
  std::string truncation{};  ///< Empty, or why the log ended early, if the reading came that far.
};

/// Calls `visit` for each event in order, until it returns false. A cut-off log is read as far as
/// it goes.
Result<EventsRead> read_events(const std::filesystem::path& log, const EventFilter& filter,
                               const std::function<bool(const Event&)>& visit);

}  // namespace drec
