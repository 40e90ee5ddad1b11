// The man page and the shells' completions. They are made from what the commands declare, so they
// cannot go stale.
#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace drec::cli {

std::string man_page(std::span<const Command> commands);
std::string bash_completion(std::span<const Command> commands);
std::string zsh_completion(std::span<const Command> commands);
std::string fish_completion(std::span<const Command> commands);

}  // namespace drec::cli
