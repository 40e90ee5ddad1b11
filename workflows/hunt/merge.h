// The result of a hunt that was done in shards.
#pragma once

#include <span>

#include "drec/hunt.h"
#include "workflows/campaign/result_folder.h"
#include "workflows/campaign/shard_folder.h"

namespace drec {

Result<HuntResult> merge_hunt(std::span<ShardFolder> shards, const ResultFolder& into);

}  // namespace drec
