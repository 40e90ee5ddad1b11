// The log that a reading command takes when it is given none.
#pragma once

#include <filesystem>

#include "drec/result.h"

namespace drec::cli {

// The *.drec file in the current folder that was written last.
Result<std::filesystem::path> find_newest_log();

}  // namespace drec::cli
