// One shard's results, as a merge meets them.
#pragma once

#include <filesystem>

#include "workflows/campaign/ledger.h"

namespace drec {

struct ShardFolder {
  std::filesystem::path path;  // The names in its entries are within this.
  LedgerReader ledger;         // No entry has been read.
};

}  // namespace drec
