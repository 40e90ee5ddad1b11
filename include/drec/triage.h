// Grouping the inputs that crash a program by the cause of the crash: see docs/triage.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "drec/campaign.h"
#include "drec/replay.h"
#include "drec/result.h"

namespace drec {

struct TriageOptions {
  /// A folder, which is searched to any depth, or one file. Of AFL++'s output, only the crashes and
  /// hangs count.
  std::filesystem::path inputs{};
  /// "@@" stands for the input's path. Without one, the input is the command's stdin.
  std::vector<std::string> command{};
  /// An input is flaky unless it crashes in all of so many runs, or in none. If absent, from 3 to
  /// 20: the more, the quicker they are.
  std::optional<std::uint64_t> runs{};
  bool minimize = false;
  std::vector<std::filesystem::path> debug_folders{};  ///< As in ReportOptions.
  /// The default time limit is 10 s. Inputs that the folder has results for are not run again.
  CampaignOptions campaign{};
};

/// A moment that has a part in a crash.
struct CrashSite {
  /// "crashed"; "stored" or "computed", of the bad value; "freed" or "allocated", of the memory.
  /// Later releases may add roles.
  std::string role;
  std::optional<StackFrame> location{};  ///< The frame that matters most.
  std::vector<StackFrame> stack{};       ///< Of endless recursion, one cycle.
};

struct Crash {
  /// Such as "heap-buffer-overflow", "null-pointer" or "assertion-failure".
  std::string kind;
  std::string title;  ///< One line for people; the wording may change.
  CrashSite fault{};
  std::optional<CrashSite> origin{};  ///< Of the bad pointer, offset or divisor.
  std::optional<CrashSite> deallocation{};
  std::optional<CrashSite> allocation{};
};

struct Bucket {
  std::string id;  ///< The same cause has the same id in every run, until its code moves.
  std::vector<std::filesystem::path> inputs;
  std::filesystem::path example;  ///< A small one of these. The rest is about it.
  Crash crash;
  std::string output{};  ///< A sanitizer's report, or the end of its stderr.
  /// It replays faithfully. Empty if the triage was stopped, or has warned that there is none.
  std::filesystem::path log{};
  std::filesystem::path minimized{};  ///< Empty if there is none.
};

struct SkippedInput {
  std::filesystem::path input;
  std::string reason;
};

struct Triage {
  std::filesystem::path folder;
  std::vector<std::string> command;
  std::vector<Bucket> buckets{};  ///< The largest first.
  std::vector<std::filesystem::path> not_reproduced{};
  std::vector<std::filesystem::path> flaky{};
  std::vector<std::filesystem::path> hangs{};
  std::vector<SkippedInput> skipped{};
  std::uint64_t reused = 0;   ///< How many inputs an earlier triage had done.
  std::uint64_t pending = 0;  ///< How many are in no list, because the triage was stopped.
  bool interrupted = false;
};

/// Any thread may call this, several at once.
Result<Triage> triage(const TriageOptions& options);

}  // namespace drec
