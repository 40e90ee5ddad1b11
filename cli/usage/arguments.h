// Reading the words that follow a command's name.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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

// How the command's operands are written in a synopsis.
std::string_view usage_of(Command::Operands operands);

// Its own and those that it shares with others. They are only to be shown: none has a `take`.
std::vector<Option> listed_options(const Command& command);

// Whether the words ask for JSON, even if they are wrong otherwise.
bool asks_for_json(const Command& command, std::span<const std::string> words);

}  // namespace drec::cli
