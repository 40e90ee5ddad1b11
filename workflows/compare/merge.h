// One comparison from its shards.
#pragma once

#include <span>

#include "drec/compare.h"
#include "workflows/campaign/result_folder.h"
#include "workflows/campaign/shard_folder.h"

namespace drec {

Result<Comparison> merge_compare(std::span<ShardFolder> shards, const ResultFolder& into);

}  // namespace drec
