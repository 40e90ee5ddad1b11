// Making a flaky test fail. See docs/hunt.md.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "drec/campaign.h"
#include "drec/ending.h"
#include "drec/replay.h"
#include "drec/result.h"

namespace drec {

struct HuntOptions {
  std::vector<std::string> command{};  ///< As in RecordOptions. Its input is empty.
  /// Without a time limit there, a run gets ten times as long as one that has passed, and at least
  /// 5 s.
  CampaignOptions campaign{};
  /// If both are absent, 10,000 runs or one minute. Shards share the runs, and each has the budget.
  std::optional<std::uint64_t> runs{};
  std::optional<std::chrono::nanoseconds> budget{};
  bool all = false;                     ///< Goes on after the first failure.
  std::filesystem::path sandbox{};      ///< Each run starts in a fresh copy of this folder.
  std::optional<std::uint64_t> seed{};  ///< If absent, a random one.
};

/// One thing that drec did to a run.
struct Perturbation {
  /// "pause", "order", "switches", "layout", "midnight" or "short-io". Later releases may add
  /// kinds.
  std::string kind;
  std::string text{};               ///< One line for people; the wording may change.
  std::vector<StackFrame> stack{};  ///< Of a thread that was paused, innermost first.
};

/// Runs that failed alike.
struct HuntFailure {
  std::uint64_t count = 0;
  std::chrono::nanoseconds first_seen{};  ///< From the start of the hunt, or of its shard.
  std::filesystem::path log{};            ///< Of one of them, which the rest describes.
  std::string flaw{};  ///< Why the log does not replay faithfully. Empty if it does.
  Ending ending{};
  std::string cause{};  ///< As in Report, and so are the next three.
  std::string summary{};
  std::optional<StackFrame> location{};
  std::string output{};
  std::vector<Perturbation> perturbations{};
  /// The failure came again with just these, and not without any one of them.
  bool minimal = false;
};

/// A run may be of several kinds.
struct RunsOfKind {
  /// "plain", "priorities", "switches", "starvation", "calls", "locks", "code", "clock",
  /// "midnight", "layout" or "short-io". Later releases may add kinds.
  std::string kind;
  std::uint64_t runs = 0;
};

struct HuntResult {
  std::vector<std::string> command;
  std::filesystem::path folder;  ///< Empty if drec chose it, and had nothing to keep there.
  std::uint64_t runs = 0;        ///< Without those that only repeated a failure.
  std::uint64_t failed_runs = 0;
  std::chrono::nanoseconds duration{};  ///< Of shards: their sum.
  std::vector<RunsOfKind> tried;
  std::vector<HuntFailure> failures;  ///< The most frequent comes first.
  bool interrupted = false;

  /// No run passed, so the command is not flaky.
  bool is_broken() const { return runs > 0 && failed_runs == runs; }
};

/// A run fails if it ends in any other way than with status 0.
Result<HuntResult> hunt(const HuntOptions& options);

}  // namespace drec
