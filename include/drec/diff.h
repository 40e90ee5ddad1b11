// Comparing two recordings.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "drec/replay.h"
#include "drec/result.h"

namespace drec {

/// Something that the two runs were given differently.
struct DifferingInput {
  /// "short read", "data", "result", "clock", "random", "pid", "status" (of a child), "signal",
  /// "file" (a program, a library or another mapped one), "schedule", "arguments", "environment" or
  /// "address". Later releases may add kinds.
  std::string kind;
  std::string a, b;  ///< One line each, for people; the wording may change.
  std::optional<std::uint64_t> event_a, event_b;  ///< Absent unless one event gave it.
};

/// What one of the runs did at the first difference.
struct DifferenceSide {
  std::uint64_t event = 0;  ///< For a block, the thread's next. If it had ended, its last.
  int pid = 0;
  int tid = 0;
  std::string text;               ///< One line for people; the wording may change.
  std::vector<StackFrame> stack;  ///< Innermost first.
};

struct Difference {
  /// "path" or "edges" (another block ran), "event" (another one happened, or none), "arguments",
  /// "output" (other bytes were written), "crash" (at another instruction) or "exit". Later
  /// releases may add kinds.
  std::string kind;
  DifferenceSide a, b;
  std::vector<StackFrame> branch;  ///< The jump that went two ways, if that is known.
  /// The likely causes: what differed earlier, the latest first.
  std::vector<DifferingInput> inputs;
};

struct DiffOptions {
  /// Forgives no pid, address, time or temporary name in paths and in what is written.
  bool strict = false;
  bool may_handle_sigsegv = false;  ///< As in ReplayOptions.
};

struct Diff {
  std::optional<Difference> first_difference;
  /// How many calls were alike only once those were left out.
  std::uint64_t forgiven = 0;
  /// Empty, or why a log ends early. The two were then compared as far as it goes.
  std::string truncation;
};

/// Replays both logs, and finds the first thing that the programs did differently. Addresses, pids
/// and times are no difference by themselves. A replay that diverges is an error.
Result<Diff> diff(const std::filesystem::path& a, const std::filesystem::path& b,
                  const DiffOptions& options = {});

}  // namespace drec
