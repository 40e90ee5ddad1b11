// Showing a triage, whether it has just run or was merged from shards.
#pragma once

#include "cli/printing/console.h"
#include "drec/triage.h"

namespace drec::cli {

// Also writes the reports to its folder. Gives the exit status.
Result<int> show_result(const Triage& triage, bool as_json, Console& console);

}  // namespace drec::cli
