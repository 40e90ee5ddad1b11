// The option of all commands that name the frames of stripped programs.
#pragma once

#include "cli/command.h"
#include "cli/usage/values.h"

namespace drec::cli {

inline Option debug_folder_option(std::vector<std::filesystem::path>& folders) {
  const auto add = [&folders](const std::string& value) -> Result<> {
    const Result<std::filesystem::path> folder = parse_path(value);
    if (!folder) return folder.error();
    folders.push_back(*folder);
    return {};
  };
  return {"--debug-dir", "DIR", "Also look here for separate debug files; may be repeated", add,
          /*repeats=*/true};
}

}  // namespace drec::cli
