// Joining the shards of a campaign: see docs/cluster.md.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "drec/compare.h"
#include "drec/explore.h"
#include "drec/hunt.h"
#include "drec/result.h"
#include "drec/triage.h"

namespace drec {

struct MergeOptions {
  /// The folders of all shards, in any order. They are only read.
  std::vector<std::filesystem::path> shards{};
  /// Gets the logs that the result names. If empty, ./drec-KIND.N with the first free N.
  std::filesystem::path folder{};
};

/// Only the member for the shards' kind of campaign is set. Later releases may add members.
struct MergeResult {
  std::optional<Comparison> compare{};
  std::optional<ExploreResult> explore{};
  std::optional<HuntResult> hunt{};
  std::optional<Triage> triage{};
};

/// What one machine would have found. It runs no program. A shard that is missing, repeated,
/// unfinished or of another campaign is an error that names it.
Result<MergeResult> merge(const MergeOptions& options);

}  // namespace drec
