// A folder of inputs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "drec/result.h"
#include "workflows/campaign/jobs.h"

namespace drec::comparing {

struct InputFiles {
  std::vector<std::string> paths;  // Sorted, so every shard numbers them alike.
  std::uint64_t skipped = 0;
  std::uint64_t fingerprint = 0;  // Of their paths and contents.
};

// Also those in its subfolders, except for hidden ones and for folders of results. A file that
// cannot serve is skipped with a warning.
Result<InputFiles> list_input_files(const std::filesystem::path& folder, Herald& herald,
                                    const std::stop_token& stop);

// Of the contents of a regular file. It fails if that is too large for an input.
Result<std::uint64_t> fingerprint_of(const std::filesystem::path& file);

}  // namespace drec::comparing
