// A command that is given as one option.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "drec/result.h"

namespace drec::cli {

// Heeds blanks, quotes and backslashes as a shell does, and expands nothing.
Result<std::vector<std::string>> split_into_words(std::string_view line);

}  // namespace drec::cli
