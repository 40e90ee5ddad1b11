#include <fmt/core.h>

#include "cli/manual/manual.h"
#include "cli/manual/offer.h"
#include "cli/usage/arguments.h"
#include "cli/usage/overview.h"

namespace drec::cli {
namespace {

// For a field of a specification that stands in single quotes.
std::string zsh_field(std::string_view text) {
  std::string field;
  for (const char letter : text) {
    if (std::string_view{"[]:\\"}.find(letter) != std::string_view::npos) field += '\\';
    field += letter == '\'' ? std::string{R"('\'')"} : std::string{letter};
  }
  return field;
}

std::string zsh_action(const Offer& offer) {
  using enum Offer::Kind;
  switch (offer.kind) {
    case kFile:
      return "_files";
    case kFolder:
      return "_files -/";
    case kLog:
      return R"sh(_files -g "*.drec(-.)")sh";
    case kOneOf:
      return fmt::format("({})", offer.words);
    case kSomeOf:
      return "_sequence compadd - " + offer.words;
    default:
      return " ";
  }
}

std::string zsh_options(const std::vector<Option>& options, std::string_view indent) {
  std::string lines;
  for (const Option& option : options) {
    const bool has_value = !option.value.empty();
    const std::string_view joint = !has_value ? "" : option.name.starts_with("--") ? "=" : "+";
    lines += fmt::format("{}'{}{}{}[{}]", indent, option.repeats ? "*" : "", option.name, joint,
                         zsh_field(option.help));
    if (has_value) {
      lines += fmt::format(":{}:{}", zsh_field(option.value), zsh_action(offer_for_value(option)));
    }
    lines += "' \\\n";
  }
  return lines;
}

// "(-)" ends drec's options at the guest's name.
std::string zsh_operands(const Offer& offer) {
  if (offer.kind == Offer::Kind::kGuest) return "'(-)*:::command:_normal'";
  if (offer.kind == Offer::Kind::kFolderAndGuest) {
    return "':inputs:_files -/' '(-):command:_command_names -e' "
           "'*::argument:{shift words; ((CURRENT--)); _normal}'";
  }
  return fmt::format("'*:operand:{}'", zsh_action(offer));
}

}  // namespace

std::string zsh_completion(std::span<const Command> commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += fmt::format("    '{}:{}'\n", command.name, zsh_field(command.summary));
    const Offer operands = offer_for_operands(command);
    cases +=
        fmt::format("    {})\n      {}_arguments -S \\\n{}        {}\n      ;;\n", command.name,
                    operands.kind == Offer::Kind::kFolderAndGuest ? "_drec_dashes || " : "",
                    zsh_options(listed_options(command), "        "), zsh_operands(operands));
  }
  return fmt::format(R"sh(#compdef drec
# Made by: drec --generate zsh

_drec_commands() {{
  local -a names=(
{}  )
  _describe command names
}}

# _arguments loses its place at a -- that follows an operand.
_drec_dashes() {{
  local at=$words[(i)--]
  ((at < CURRENT)) || return 1
  shift $at words
  ((CURRENT -= at))
  _normal
  return 0
}}

_drec_arguments() {{
  case $words[1] in
{}  esac
}}

_drec() {{
  _arguments \
{}    '(-):command:_drec_commands' '(-)*::argument:_drec_arguments'
}}

if [[ $funcstack[1] == _drec ]]; then _drec "$@"; else compdef _drec drec; fi
)sh",
                     names, cases, zsh_options(leading_options(), "    "));
}

}  // namespace drec::cli
