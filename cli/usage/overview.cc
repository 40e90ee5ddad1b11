#include "cli/usage/overview.h"

#include <fmt/core.h>

namespace drec::cli {

std::vector<Option> leading_options() {
  return {
      {"--help", "", "Print this help; each command has its own", {}},
      {"--version", "", "Print the version", {}},
      {"--quiet", "", "Of drec's messages, keep only errors and warnings", {}},
      {"--generate", "man|bash|zsh|fish", "Print the man page, or completions for a shell", {}},
  };
}

std::string overview(std::span<const Command> commands) {
  std::string text = fmt::format("{}\n\nUsage: drec {}\n\nCommands:\n", kPurpose, kSynopsis);
  for (const Command& command : commands) {
    text += fmt::format("  {:<11}{}\n", command.name, command.summary);
  }
  text += "\nOptions:\n";
  for (const Option& option : leading_options()) {
    text += fmt::format("  {:<30}{}\n", option.name + ' ' + option.value, option.help);
  }
  return text + fmt::format("\nExample:\n  {}\n", kFirstExample);
}

}  // namespace drec::cli
