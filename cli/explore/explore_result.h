// What drec explore prints, and drec merge for its shards.
#pragma once

#include "cli/printing/console.h"
#include "drec/explore.h"

namespace drec::cli {

// Gives the exit status.
Result<int> show_result(const ExploreResult& result, bool as_json, Console& console);

}  // namespace drec::cli
