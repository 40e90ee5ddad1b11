// Replaying and verifying a log.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "drec/ending.h"
#include "drec/result.h"

namespace drec {

enum class Channel { kStdout, kStderr };

enum class Verdict {
  kFaithful,   ///< The whole recording ran again, and every hash matched.
  kDiverged,   ///< See Replay::divergence.
  kTruncated,  ///< Faithful as far as the log goes, but it ends before the guest did.
};

struct StackFrame {
  std::optional<std::string> function;
  std::optional<std::string> file;
  std::optional<int> line;
  std::optional<std::string> module;    ///< The path that the program or library had.
  std::optional<std::uint64_t> offset;  ///< The address in `module`, as addr2line takes it.
};

/// The first place where a replay did not do what the recording did.
struct Divergence {
  std::uint64_t event = 0;
  int pid = 0;
  int tid = 0;
  /// What differed: "event" (another one happened, or none), "arguments", "data" (other registers,
  /// or the bytes handed to the kernel), "memory" (the digest), "path" or "edges" (an execution
  /// hash), or "position" (the state in which a signal came was never reached). Later releases may
  /// add kinds.
  std::string kind;
  std::string recorded;           ///< One line for people; the wording may change.
  std::string replayed;           ///< Likewise.
  std::vector<StackFrame> stack;  ///< Innermost first.
  std::optional<std::string> likely_cause;
};

struct ReplayOptions {
  /// When false, the supervisor replays every event itself.
  bool fast_path = true;
  /// Lets drec put a handler of SIGSEGV before the program's own during the call. In a virtual
  /// machine that can make it much faster.
  bool may_handle_sigsegv = false;

  // Callbacks run on drec's threads, and must not throw. The two may run at the same time.
  /// Receives what the guest wrote, in order, once the event hash has matched.
  std::function<void(Channel channel, std::string_view bytes)> on_output{};
  /// Called a few times a second at most. `total` is the number of events in the log.
  std::function<void(std::uint64_t done, std::uint64_t total)> on_progress{};
};

struct Replay {
  Verdict verdict = Verdict::kTruncated;
  std::uint64_t events = 0;         ///< How many were replayed.
  std::vector<std::string> hashes;  ///< Those checked: "event", "memory", "edges", "path".
  std::optional<Ending> ending;     ///< Absent if the log has lost its end.
  std::optional<Divergence> divergence;
  std::string truncation;  ///< With kTruncated: why the log ends early.
};

/// Executes the recorded program again from the log alone. The program reaches no file, socket or
/// process.
/// Any thread may call this, several at once.
Result<Replay> replay(const std::filesystem::path& log, const ReplayOptions& options = {});

/// A replay whose output is dropped.
inline Result<Replay> verify(const std::filesystem::path& log) { return replay(log); }

}  // namespace drec
