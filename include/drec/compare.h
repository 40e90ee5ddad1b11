// On which inputs two commands behave differently: see docs/compare.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "drec/campaign.h"
#include "drec/diff.h"
#include "drec/ending.h"
#include "drec/result.h"

namespace drec {

/// The whole numbers from `low` to `high`, both included.
template <typename Number>
struct Interval {
  Number low = 0;
  Number high = 0;

  bool operator==(const Interval&) const = default;
};

struct CompareVariable {
  std::string name;  ///< {NAME} in a command stands for the value.
  Interval<std::int64_t> values;
};

struct CompareOptions {
  std::vector<std::string> old_command{};
  std::vector<std::string> new_command{};
  /// The inputs are all combinations of these values, or else...
  std::vector<CompareVariable> variables{};
  /// ...the files in this folder. @@ in a command stands for the file, which is otherwise stdin.
  std::filesystem::path inputs{};
  /// Try this many, drawn at random. If absent, all of up to 1,000,000, and 10,000 of more.
  std::optional<std::uint64_t> samples{};
  std::uint64_t seed = 0;  ///< For the samples.
  /// For how many ranges or files a pair of logs is kept.
  std::uint64_t examples = 100;
  bool ignore_stderr = false;
  /// Forgives no pid, address or name of the program in the output.
  bool strict = false;
  /// A folder that holds a part of the same comparison is continued. The time limit is 10 s.
  CampaignOptions campaign{};
};

struct CompareInput {
  std::vector<std::int64_t> values;  ///< One for each variable, or else...
  std::filesystem::path file;
};

/// The inputs of one kind among those tried.
struct InputTally {
  std::uint64_t count = 0;
  std::optional<CompareInput> first;
};

/// One input that differs, recorded.
struct CompareExample {
  struct Run {
    Ending ending;
    std::string excerpt;        ///< Of the output, where that first differs. Any bytes.
    std::filesystem::path log;  ///< It has replayed faithfully. Empty if there is a `problem`.
  };

  CompareInput input;
  std::size_t index = 0;   ///< In Comparison::ranges, or in Comparison::files.
  std::string differs_in;  ///< "stdout", "stderr" or "status": the first that does.
  Run old_run, new_run;
  std::optional<Difference> first_difference;  ///< Its `a` is the old run.
  std::string problem;                         ///< Empty, or why there are no logs.
};

struct Comparison {
  std::filesystem::path folder;  ///< Empty if drec chose it, and had nothing to keep there.
  std::vector<CompareVariable> variables;
  Shard shard;
  bool sampled = false;
  bool interrupted = false;

  std::uint64_t total = 0;  ///< All inputs, also those of other shards.
  /// How many differ. An estimate if there is a `confidence_interval`, and else the same as
  /// `found`.
  std::uint64_t different = 0;
  bool exact = false;  ///< Every input was tried, and none is unstable or timed out.
  /// At 95%, for `different`. Only once all samples have been tried.
  std::optional<Interval<std::uint64_t>> confidence_interval;

  std::uint64_t tried = 0;          ///< Without the runs that narrow the borders.
  std::uint64_t found = 0;          ///< Those of them that differ.
  InputTally unstable;              ///< Undecided, as a command does not behave the same each time.
  InputTally timed_out;             ///< Undecided, as both commands did.
  InputTally forgiven;              ///< Alike but for pids, addresses and the programs' names.
  std::uint64_t skipped_files = 0;  ///< They are no inputs. A warning has said why.

  /// Disjoint boxes of inputs that differ, with one interval for each variable. When sampled, that
  /// is known only of the inputs that were tried.
  std::vector<std::vector<Interval<std::int64_t>>> ranges;
  std::uint64_t outside_ranges = 0;          ///< Samples that differ and lie in none of them.
  std::vector<std::filesystem::path> files;  ///< Those that differ.
  std::vector<CompareExample> examples;
};

/// Runs both commands steadily on each input, and compares how they end and what they print.
Result<Comparison> compare(const CompareOptions& options);

}  // namespace drec
