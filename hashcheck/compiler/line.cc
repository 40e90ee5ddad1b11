#include "hashcheck/compiler/line.h"

#include <algorithm>

namespace drec::compiler {
namespace {

constexpr std::string_view kSpace = " \t\r";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

// The text's size if there is none.
std::size_t find_unquoted(std::string_view text, std::string_view any_of) {
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (quoted && text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      quoted = !quoted;
    } else if (!quoted && any_of.find(text[at]) != std::string_view::npos) {
      return at;
    }
  }
  return text.size();
}

bool is_in_word(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_' || letter == '.';
}

}  // namespace

Line::Line(std::string_view text) {
  const std::size_t comment_start = find_unquoted(text, "#");
  comment = trimmed(text.substr(comment_start));
  text = trimmed(text.substr(0, comment_start));
  const std::string_view first = text.substr(0, find_unquoted(text, kSpace));
  if (first.ends_with(':')) {
    label = first.substr(0, first.size() - 1);
  } else {
    operation = first;
  }
  operands = trimmed(text.substr(first.size()));
}

std::string_view Line::first_operand() const {
  return trimmed(operands.substr(0, find_unquoted(operands, ",")));
}

std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  for (auto at = text.begin(); (at = std::find_if(at, text.end(), is_in_word)) != text.end();) {
    const auto end = std::find_if_not(at, text.end(), is_in_word);
    words.emplace_back(at, end);
    at = end;
  }
  return words;
}

}  // namespace drec::compiler
