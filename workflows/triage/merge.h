// Joining the shards of a triage.
#pragma once

#include <span>

#include "drec/triage.h"
#include "workflows/campaign/result_folder.h"
#include "workflows/campaign/shard_folder.h"

namespace drec {

// A later triage can go on in that folder, as if it had done the work itself.
Result<Triage> merge_triage(std::span<ShardFolder> shards, const ResultFolder& into);

}  // namespace drec
