// Checking that some folders hold all of one campaign, and nothing else.
#pragma once

#include <filesystem>
#include <vector>

#include "workflows/campaign/shard_folder.h"

namespace drec {

// In the order of their numbers.
Result<std::vector<ShardFolder>> open_shards(const std::vector<std::filesystem::path>& folders);

}  // namespace drec
