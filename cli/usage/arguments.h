// Reading the words that follow a command's name.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "cli/command.h"
#include "drec/result.h"

namespace drec::cli {

struct ParsedWords {
  Arguments arguments;  // `log` is empty if the words name none.
  bool quiet = false;
  std::optional<std::string> help;  // The text to print in place of running the command.
};

// Calls Option::take for each of the command's options that the words hold.
Result<ParsedWords> parse_words(const Command& command, std::span<const std::string> words);

// Whether the words ask for JSON, even if they are wrong otherwise.
bool asks_for_json(const Command& command, std::span<const std::string> words);

}  // namespace drec::cli
