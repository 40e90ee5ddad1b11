// A whole stack as numbered lines, with recursion folded.
#pragma once

#include <string>
#include <vector>

#include "drec/report.h"

namespace drec::cli {

// Not yet harmless.
std::vector<std::string> fold_stack(const ThreadReport& thread);

}  // namespace drec::cli
