// Trying each fault at each call of a command: see docs/faults.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "drec/campaign.h"
#include "drec/ending.h"
#include "drec/record.h"
#include "drec/replay.h"
#include "drec/result.h"

namespace drec {

struct ExploreOptions {
  std::vector<std::string> command{};
  /// By default a run may take ten times as long as one without faults, and at least 5 s. Without a
  /// sandbox there is by default one job, since the runs share their files.
  CampaignOptions campaign{};
  Faults faults{.eintr = true, .short_io = true, .errors = true, .alloc = true};
  /// The most faults in one run, from 1 to 8.
  unsigned depth = 1;
  /// The exit statuses, besides 0, by which the command cleanly reports an error.
  std::vector<int> accepted_statuses{};
  /// Each run starts in a fresh copy of this folder. If empty, in the current folder itself.
  std::filesystem::path sandbox{};
};

/// One fault at one call.
struct FaultChoice {
  std::string fault;              ///< "short-io", "alloc", or an errno such as "EINTR" or "ENOSPC".
  std::string call;               ///< "write", "malloc"
  std::vector<StackFrame> stack;  ///< Innermost first.
  std::optional<std::size_t> own_frame;  ///< The innermost outside the C and C++ libraries.
  std::uint64_t event = 0;               ///< Its number in the log, or 0 if that is not known.
};

/// A place in the program, or at a greater depth several, at which faults make it fail.
struct ExploreFailure {
  std::filesystem::path log;
  /// Why a replay of the log is not faithful. Empty if it is.
  std::string flaw;
  Ending ending;
  std::vector<FaultChoice> choices;  ///< In the order in which they happened.
  /// The other faults that made it fail at the same places, such as "EIO at write".
  std::vector<std::string> other_faults;
  std::string last_errors;  ///< The end of its stderr.
};

struct ExploreResult {
  /// Empty if drec chose its name, and had no use for it.
  std::filesystem::path folder;
  /// One for each sequence of choices. Repeating one to be sure of it does not count.
  std::uint64_t runs = 0;
  /// Those in which the command went another way, and never came to a chosen call.
  std::uint64_t missed_runs = 0;
  /// False if it was stopped, or if the next depth would have had too many runs.
  bool complete = false;
  bool interrupted = false;
  std::vector<ExploreFailure> failures;  ///< Those with the fewest choices first.
};

/// A command that fails without any fault is an error.
Result<ExploreResult> explore(const ExploreOptions& options);

}  // namespace drec
