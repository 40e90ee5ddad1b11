// The code that a command runs, as far as its words show. Results from before a change to it must
// not be mixed with those from after.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace drec {

// The executables and scripts that exist, also those within a line for a shell. Not those that
// follow -o or >, which the command makes by itself.
std::vector<std::string> programs_named_by(std::span<const std::string> command);

}  // namespace drec
