// One hash for all that a command does, and whether that is the same in every run.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "drec/diff.h"
#include "drec/ending.h"
#include "drec/record.h"
#include "drec/result.h"

namespace drec {

struct HashOptions {
  /// For each run, except that `log` and the descriptors for output are not used. Each run reads
  /// the same bytes from the one for input, unless that is a terminal.
  RecordOptions record{};
  std::uint64_t runs = 1;
  /// If not empty, a folder that gets one log for each distinct hash, as HASH.drec.
  std::filesystem::path folder{};

  // Callbacks run on drec's threads, one at a time, and must not throw.
  std::function<void(Channel channel, std::string_view bytes)> on_output{};
  /// Called after each run.
  std::function<void(std::uint64_t done, std::uint64_t total)> on_progress{};
};

/// The runs that have one hash.
struct HashGroup {
  std::string hash;  ///< In hexadecimal. Compare it only with those of the same release of drec.
  std::uint64_t count = 0;
  Ending ending;
  std::filesystem::path log;  ///< Of the first of them, if logs are kept.
};

struct HashResult {
  /// At least one, in the order in which they were met.
  std::vector<HashGroup> groups;
  /// What went into the hashes: "path" and "edges" for programs built by `drec cc`, and "events"
  /// and "output" for others.
  std::vector<std::string> covers;
  std::vector<std::string> plain_programs;  ///< Those others, by path.
  std::vector<std::string> unsteady;        ///< As in Recording, from all runs.
  /// Between the first two groups, if there are two.
  std::optional<Difference> first_difference;
  std::string why_not_located;  ///< Empty, unless there are two and that is absent.
};

/// Records the command `runs` times, one after the other.
Result<HashResult> hash(const HashOptions& options);

}  // namespace drec
