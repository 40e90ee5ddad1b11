// One line of assembly text, taken apart.
#pragma once

#include <string_view>
#include <vector>

namespace drec::compiler {

struct Line {
  explicit Line(std::string_view text);

  bool is_blank() const { return label.empty() && operation.empty(); }
  bool is_directive() const { return operation.starts_with('.'); }
  // Up to the first comma.
  std::string_view first_operand() const;

  std::string_view label;
  std::string_view operation;  // A mnemonic, a prefix or a directive.
  std::string_view operands;
  std::string_view comment;
};

// The symbols, numbers, mnemonics and register names in `text`.
std::vector<std::string_view> words_in(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

template <typename... Choices>
bool is_one_of(std::string_view word, Choices... choices) {
  return ((word == choices) || ...);
}

}  // namespace drec::compiler
