#include <fmt/core.h>

#include "cli/manual/manual.h"
#include "cli/manual/offer.h"
#include "cli/usage/arguments.h"
#include "cli/usage/overview.h"

namespace drec::cli {
namespace {

// It works without the package bash-completion, and with that also completes a guest's arguments.
constexpr std::string_view kBashEngine = R"sh(
# _drec_offer OFFER WORD
_drec_offer() {
  local head=
  case $1 in
    file) compopt -o default ;;
    folder*) compopt -o dirnames ;;
    log)
      compopt -o filenames -o plusdirs
      mapfile -t COMPREPLY < <(compgen -f -X '!*.drec' -- "$2")
      ;;
    one\ * | some\ *)
      [[ $1 == some* && $2 == *,* ]] && head=${2%,*},
      mapfile -t COMPREPLY < <(compgen -P "$head" -W "${1#* }" -- "${2#"$head"}")
      ;;
  esac
}

# _drec_guest INDEX WORD: the guest's name is at that index.
_drec_guest() {
  if declare -F _command_offset >/dev/null; then
    _command_offset "$1"
  elif (($1 == COMP_CWORD)) && [[ $2 != */* ]]; then
    mapfile -t COMPREPLY < <(compgen -c -- "$2")
  else
    compopt -o default
  fi
}

_drec() {
  local -A options
  local operands command='' awaited='' own=yes at word
  _drec_describe ''
  for ((at = 1; at <= COMP_CWORD; ++at)); do
    word=${COMP_WORDS[at]}
    # bash makes a word of each = and : that it meets.
    if [[ $word == [=:] ]]; then
      [[ $awaited ]] || awaited='file'
    elif [[ $awaited ]]; then
      ((at == COMP_CWORD)) || awaited=
    elif [[ $own && $word == -* ]]; then
      ((at == COMP_CWORD)) && _drec_offer "one ${!options[*]}" "$2" && return
      [[ $word == -- ]] && own=
      awaited=${options[$word]-}
    elif [[ $operands == guest ]]; then
      _drec_guest "$at" "$2"
      return
    elif ((at < COMP_CWORD)); then
      [[ $operands == folder-and-guest ]] && operands=guest
      [[ $command ]] || { command=$word && _drec_describe "$command"; }
    fi
  done
  _drec_offer "${awaited:-$operands}" "$2"
}

complete -F _drec drec
)sh";

std::string in_bash(const Offer& offer) {
  using enum Offer::Kind;
  switch (offer.kind) {
    case kFile:
      return "file";
    case kFolder:
      return "folder";
    case kLog:
      return "log";
    case kOneOf:
      return "one " + offer.words;
    case kSomeOf:
      return "some " + offer.words;
    case kGuest:
      return "guest";
    case kFolderAndGuest:
      return "folder-and-guest";
    case kNothing:
      break;
  }
  return "nothing";
}

std::string bash_case(std::string_view pattern, const Offer& operands,
                      const std::vector<Option>& options) {
  std::string table;
  for (const Option& option : options) {
    table += fmt::format(" [{}]='{}'", option.name,
                         option.value.empty() ? "" : in_bash(offer_for_value(option)));
  }
  return fmt::format("    {}) operands='{}' options=({} ) ;;\n", pattern, in_bash(operands), table);
}

}  // namespace

std::string bash_completion(std::span<const Command> commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += ' ' + command.name;
    cases += bash_case(command.name, offer_for_operands(command), listed_options(command));
  }
  return fmt::format(R"sh(# Made by: drec --generate bash

# Sets what to offer for the operands of a command, and for the value of each option.
_drec_describe() {{
  case $1 in
{}{}{}  esac
}}
{})sh",
                     bash_case("''", {Offer::Kind::kOneOf, names}, leading_options()), cases,
                     bash_case("*", {}, {}), kBashEngine);
}

}  // namespace drec::cli
