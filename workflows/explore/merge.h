// Joining the shards of an exploration.
#pragma once

#include <span>

#include "drec/explore.h"
#include "workflows/campaign/result_folder.h"
#include "workflows/campaign/shard_folder.h"

namespace drec {

Result<ExploreResult> merge_explore(std::span<ShardFolder> shards, const ResultFolder& into);

}  // namespace drec
