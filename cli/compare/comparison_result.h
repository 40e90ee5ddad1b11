// What drec compare prints, and drec merge for its shards.
#pragma once

#include "cli/printing/console.h"
#include "drec/compare.h"

namespace drec::cli {

// Gives the exit status.
Result<int> show_result(const Comparison& comparison, bool as_json, Console& console);

}  // namespace drec::cli
