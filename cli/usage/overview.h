// What drec says of itself as a whole, in its help, its manual and its completions.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"

namespace drec::cli {

inline constexpr std::string_view kPurpose = "Record a Linux program, and replay it exactly";
inline constexpr std::string_view kSynopsis = "[--quiet] COMMAND [ARG...]";
inline constexpr std::string_view kFirstExample = "drec record -- date +%N && drec replay";

// Those ahead of a command. They are only to be shown: none has a `take`.
std::vector<Option> leading_options();

// The text of drec --help.
std::string overview(std::span<const Command> commands);

}  // namespace drec::cli
