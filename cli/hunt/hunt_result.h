// What drec hunt prints, and drec merge for its shards.
#pragma once

#include "cli/printing/console.h"
#include "drec/hunt.h"

namespace drec::cli {

// Gives the exit status.
Result<int> show_result(const HuntResult& hunted, bool as_json, Console& console);

}  // namespace drec::cli
