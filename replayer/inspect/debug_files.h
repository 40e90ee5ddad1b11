// Finding the separate debug file of a program or library.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/descriptor.h"

namespace drec {

inline constexpr std::string_view kSystemDebugFolder = "/usr/lib/debug/";

// Where to look besides the system's folder.
struct DebugSearch {
  std::vector<std::filesystem::path> folders{};
  std::filesystem::path module{};  // The path that the program or library had.
};

// For those that a user has named.
Result<> check_debug_folders(const std::vector<std::filesystem::path>& folders);

// A regular file with DWARF and this build id, or no descriptor. `debug_link` is the name that the
// module gives its debug file, if any.
Descriptor find_debug_file(ByteView build_id, std::string_view debug_link,
                           const DebugSearch& search);

}  // namespace drec
