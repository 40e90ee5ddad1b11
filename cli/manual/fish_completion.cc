#include <fmt/core.h>

#include "cli/manual/manual.h"
#include "cli/manual/offer.h"
#include "cli/usage/arguments.h"
#include "cli/usage/overview.h"

namespace drec::cli {
namespace {

constexpr std::string_view kFishEngine = R"sh(# Made by: drec --generate fish

# Prints the finished words that are neither options of drec nor their values. The arguments are how
# many come ahead of a guest, and the options that take a value. It fails once options have ended.
function __drec_operands -a own
    set -l count 0
    set -l ended 0
    set -l is_value 0
    for word in (commandline -opc)[2..-1]
        if test $is_value = 1
            set is_value 0
        else if test $ended = 0; and string match -q -- '-*' $word
            test $word = --; and set ended 1
            contains -- $word $argv[2..-1]; and set is_value 1
        else
            printf '%s\n' $word
            set count (math $count + 1)
            test $count -gt $own; and set ended 1
        end
    end
    return $ended
end

function __drec_is -a name
    test "$name" = (string join '' -- (__drec_operands 0)[1] '')
end

# These take the arguments of __drec_operands.
function __drec_takes_options
    __drec_operands $argv >/dev/null
end

function __drec_guest -a own
    set -l words (__drec_operands $argv | string escape)
    set -l token (commandline -ct)
    if test (count $words) -lt $own
        __fish_complete_directories
    else
        set -e words[1..$own]
        complete --do-complete="$words $token"
    end
end

function __drec_logs
    set -l token (commandline -ct)
    complete --do-complete="__drec_any_file $token" | string match -er '(?:\.drec|/)$'
end

complete -c drec -f
)sh";

std::string fish_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) {
    if (letter == '\'' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '\'';
}

std::string fish_offer(const Offer& offer, std::string_view grammar = {}) {
  using enum Offer::Kind;
  switch (offer.kind) {
    case kFile:
      return " -F";
    case kFolder:
      return " -f -a '(__fish_complete_directories)'";
    case kLog:
      return " -f -a '(__drec_logs)'";
    case kOneOf:
      return fmt::format(" -f -a '{}'", offer.words);
    case kSomeOf:
      return fmt::format(R"( -f -a '(__fish_append , {})')", offer.words);
    case kGuest:
    case kFolderAndGuest:
      return fmt::format(" -f -a '(__drec_guest {})'", grammar);
    case kNothing:
      break;
  }
  return " -f";
}

std::string fish_options(const std::vector<Option>& options, std::string_view condition) {
  std::string lines;
  for (const Option& option : options) {
    const bool is_long = option.name.starts_with("--");
    lines += fmt::format("complete -c drec -n {} {} {}{} -d {}\n", fish_quoted(condition),
                         is_long ? "-l" : "-s", option.name.substr(is_long ? 2 : 1),
                         option.value.empty() ? "" : " -r" + fish_offer(offer_for_value(option)),
                         fish_quoted(option.help));
  }
  return lines;
}

std::string fish_command(const Command& command) {
  const Offer operands = offer_for_operands(command);
  std::string grammar = operands.kind == Offer::Kind::kGuest            ? "1"
                        : operands.kind == Offer::Kind::kFolderAndGuest ? "2"
                                                                        : "999999";
  for (const Option& option : command.options) {
    if (!option.value.empty()) grammar += ' ' + option.name;
  }
  return fmt::format("\ncomplete -c drec -n __drec_is -a {} -d {}\n", command.name,
                     fish_quoted(command.summary)) +
         fmt::format("complete -c drec -n '__drec_is {}'{}\n", command.name,
                     fish_offer(operands, grammar)) +
         fish_options(
             listed_options(command),
             fmt::format("__drec_is {}; and __drec_takes_options {}", command.name, grammar));
}

}  // namespace

std::string fish_completion(std::span<const Command> commands) {
  std::string script = std::string{kFishEngine} + fish_options(leading_options(), "__drec_is");
  for (const Command& command : commands) script += fish_command(command);
  return script;
}

}  // namespace drec::cli
