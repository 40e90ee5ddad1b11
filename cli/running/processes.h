// Running other programs, such as a compiler or gdb, so that they behave as if they had been run
// directly.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "drec/result.h"

namespace drec::cli {

using Words = std::vector<std::string>;

// The name itself if it has a slash, or is not found.
std::filesystem::path find_in_path(const std::string& name);

// Returns only if it fails.
Error become(const Words& command);

// Passes on the signals that would end drec. If one ends the command, it ends drec too, after
// `clean_up`. Otherwise it gives the command's status.
Result<int> run_in_own_place(const Words& command, const std::function<void()>& clean_up);

// Empty if it prints none.
Result<std::string> first_line_of(const Words& command);

// "cannot <doing>: <errno's text>".
Error failed_to(std::string_view doing);

}  // namespace drec::cli
