// Paths in JSON that a script can open.
#pragma once

#include <filesystem>
#include <vector>

#include "cli/json/json_parts.h"

namespace drec::cli {

// JSON cannot spell a name that is not UTF-8. For such a file this makes a link within the folder
// of `results`, if there is one, and gives that.
Json json_of_path(const std::filesystem::path& file, const std::filesystem::path& results);
Json json_of_paths(const std::vector<std::filesystem::path>& files,
                   const std::filesystem::path& results);

}  // namespace drec::cli
