#include "workflows/compare/placeholders.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace drec::comparing {
namespace {

constexpr std::string_view kFile = "@@";

std::string placeholder_for(const std::string& variable) { return '{' + variable + '}'; }

bool holds(std::string_view word, std::string_view part) {
  return word.find(part) != std::string_view::npos;
}

void replace(std::string& word, std::string_view placeholder, const std::string& value) {
  for (std::size_t at = 0; (at = word.find(placeholder, at)) != std::string::npos;
       at += value.size()) {
    word.replace(at, placeholder.size(), value);
  }
}

}  // namespace

bool is_variable_name(std::string_view name) {
  constexpr std::string_view kLetters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789";
  return !name.empty() && name.front() > '9' &&
         name.find_first_not_of(kLetters) == std::string_view::npos;
}

bool mentions(const std::vector<std::string>& command, const std::string& variable) {
  return std::ranges::any_of(
      command, [&](const std::string& word) { return holds(word, placeholder_for(variable)); });
}

bool varies_by_input(const std::string& word, const CompareOptions& options) {
  if (options.variables.empty()) return holds(word, kFile);
  return std::ranges::any_of(options.variables, [&](const CompareVariable& variable) {
    return holds(word, placeholder_for(variable.name));
  });
}

std::optional<std::string> find_unfilled_placeholder(const CompareOptions& options) {
  for (const std::vector<std::string>* command : {&options.old_command, &options.new_command}) {
    for (const std::string& word : *command) {
      // Braces within a word are more likely a script's own.
      const std::string value = word.substr(word.starts_with('-') ? word.find('=') + 1 : 0);
      const bool is_placeholder =
          value == kFile || (value.starts_with('{') && value.ends_with('}') &&
                             is_variable_name(value.substr(1, value.size() - 2)));
      if (is_placeholder && !varies_by_input(value, options)) return value;
    }
  }
  return std::nullopt;
}

std::vector<std::string> fill_in(std::vector<std::string> command,
                                 const std::vector<CompareVariable>& variables,
                                 const CompareInput& input) {
  for (std::string& word : command) {
    if (variables.empty()) replace(word, kFile, input.file);
    for (std::size_t nth = 0; nth < variables.size(); ++nth) {
      replace(word, placeholder_for(variables[nth].name), std::to_string(input.values[nth]));
    }
  }
  return command;
}

std::string describe(const std::vector<CompareVariable>& variables, const CompareInput& input) {
  std::string text = printable(input.file.native());
  for (std::size_t nth = 0; nth < variables.size(); ++nth) {
    text += fmt::format("{}{} = {}", nth == 0 ? "" : ", ", variables[nth].name, input.values[nth]);
  }
  return text;
}

}  // namespace drec::comparing
