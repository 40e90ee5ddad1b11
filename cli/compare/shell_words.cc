#include "cli/compare/shell_words.h"

#include <utility>

#include "cli/usage/values.h"

namespace drec::cli {
namespace {

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

}  // namespace

Result<std::vector<std::string>> split_into_words(std::string_view line) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = '\0';
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    const bool escapes = letter == '\\' && quote != '\'' && at + 1 < line.size() &&
                         (quote == '\0' || is_one_of(line[at + 1], "$`\"\\\n"));
    if (escapes && line[++at] == '\n') continue;
    if (quote == '\0' && is_one_of(letter, " \t\n")) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    if (quote == '\0' ? is_one_of(letter, "'\"") : letter == quote) {
      quote = quote == '\0' ? letter : '\0';
    } else {
      words.back() += line[at];
    }
  }
  if (quote != '\0') return bad_value(line, "a command: a quote is not closed");
  if (words.empty()) return bad_value(line, "a command");
  return words;
}

}  // namespace drec::cli
