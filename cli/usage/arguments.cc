#include "cli/usage/arguments.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <memory>

#include "cli/usage/values.h"

namespace drec::cli {

using Operands = Command::Operands;

std::string_view usage_of(Operands operands) {
  switch (operands) {
    case Operands::kNone:
      return "";
    case Operands::kGuest:
      return "[--] COMMAND [ARG...]";
    case Operands::kInputsAndGuest:
      return "INPUT_DIR [--] COMMAND [ARG...]";
    case Operands::kCompiler:
      return "COMPILER [ARG...]";
    case Operands::kLog:
      return "[LOG]";
    case Operands::kLogAndGdbWords:
      return "[LOG] [-- GDB_ARG...]";
    case Operands::kFolders:
      return "DIR...";
    case Operands::kRanges:
      return "--old CMD --new CMD (--range NAME=LO..HI... | --inputs DIR)";
    case Operands::kTwoLogs:
      break;
  }
  return "A B";
}

namespace {

class HelpLayout final : public CLI::Formatter {
 public:
  explicit HelpLayout(const Command& command) : command_(command) { column_width(27); }

  std::string make_usage(const CLI::App*, std::string) const override {
    return fmt::format("\nUsage: drec {} [OPTION...] {}\n", command_.name,
                       usage_of(command_.operands));
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    const bool has_value = option->nonpositional() && !option->get_type_name().empty();
    return has_value ? " " + option->get_type_name() : "";
  }

  std::string make_footer(const CLI::App*) const override {
    return fmt::format("Example:\n  {}\n", command_.example);
  }

 private:
  const Command& command_;
};

// How many of the words are options and their values. CLI11 must not see the guest's words: it
// would take "[a,b]" for a list, and "++" for a separator.
std::size_t count_own_words(const Command& command, std::span<const std::string> words) {
  std::size_t count = 0;
  while (count < words.size()) {
    const std::string& word = words[count];
    if (word == "--" || word == "-" || !word.starts_with('-')) break;
    const bool value_follows = std::ranges::any_of(command.options, [&](const Option& option) {
      return option.name == word && !option.value.empty();
    });
    count += value_follows ? 2 : 1;
  }
  return std::min(count, words.size());
}

// Gives the options, and moves the words between and behind them to `operands`.
std::vector<std::string> sift_operands(const Command& command, std::span<const std::string> words,
                                       std::vector<std::string>& operands) {
  std::vector<std::string> own;
  while (!words.empty() && words.front() != "--") {
    const std::size_t count = count_own_words(command, words);
    own.insert(own.end(), words.begin(), words.begin() + static_cast<std::ptrdiff_t>(count));
    if (count == 0) operands.push_back(words.front());
    words = words.subspan(std::max<std::size_t>(count, 1));
  }
  if (!words.empty()) operands.insert(operands.end(), words.begin() + 1, words.end());
  return own;
}

void add_option(CLI::App& app, const Option& option) {
  const auto take = [&option](const std::string& value) {
    const Result<> taken = option.take(value);
    if (!taken) throw CLI::ValidationError(taken.error().message);  // CLI11 adds the name.
  };
  if (option.value.empty()) {
    app.add_flag_callback(
        option.name, [take] { take(""); }, option.help);
    return;
  }
  app.add_option(option.name)
      ->description(option.help)
      ->type_name(option.value)
      ->each(take)
      ->multi_option_policy(option.repeats ? CLI::MultiOptionPolicy::TakeAll
                                           : CLI::MultiOptionPolicy::Throw);
}

std::vector<Option> shared_options(const Command& command, ParsedWords& parsed) {
  std::vector<Option> options;
  if (command.reads_one_log()) {
    options.push_back({"LOG", "FILE", "By default, the newest *.drec in this folder",
                       store(parsed.arguments.log, parse_path)});
  }
  if (command.operands == Operands::kTwoLogs) {
    options.push_back({"A", "FILE", "One log", store(parsed.arguments.log, parse_path)});
    options.push_back({"B", "FILE", "The other", store(parsed.arguments.other_log, parse_path)});
  }
  if (command.role == Command::Role::kJudges) {
    options.push_back({"--json", "", "Print the result as JSON", set(parsed.arguments.json, true)});
  }
  options.push_back({"--quiet", "", "Of drec's messages, keep only errors and warnings",
                     set(parsed.quiet, true)});
  return options;
}

Error usage_error(const Command& command, std::string_view what) {
  return {ErrorKind::kInvalidArgument, fmt::format("{}; see drec {} --help", what, command.name)};
}

}  // namespace

Result<ParsedWords> parse_words(const Command& command, std::span<const std::string> words) {
  ParsedWords parsed;
  std::vector<std::string> without_inputs;
  if (command.operands == Operands::kInputsAndGuest) {
    const auto inputs =
        words.begin() + static_cast<std::ptrdiff_t>(count_own_words(command, words));
    if (inputs != words.end() && *inputs != "--") parsed.arguments.operands = {*inputs};
    without_inputs.assign(words.begin(), inputs);
    without_inputs.insert(without_inputs.end(), inputs + std::ssize(parsed.arguments.operands),
                          words.end());
    words = without_inputs;
  }
  const bool runs_guest = command.operands == Operands::kGuest ||
                          command.operands == Operands::kInputsAndGuest ||
                          command.operands == Operands::kCompiler;
  if (runs_guest) {
    auto guest = words.subspan(count_own_words(command, words));
    words = words.first(words.size() - guest.size());
    if (!guest.empty() && guest.front() == "--") guest = guest.subspan(1);
    parsed.arguments.guest.assign(guest.begin(), guest.end());
  }
  const auto separator = std::ranges::find(words, "--");
  if (command.operands == Operands::kLogAndGdbWords && separator != words.end()) {
    parsed.arguments.guest.assign(separator + 1, words.end());
    words = {words.begin(), separator};
  }
  std::vector<std::string> sifted;
  if (command.operands == Operands::kFolders || command.operands == Operands::kRanges) {
    words = sifted = sift_operands(command, words, parsed.arguments.operands);
  }

  CLI::App app{command.summary};
  app.formatter(std::make_shared<HelpLayout>(command));
  app.option_defaults()->disable_flag_override();
  app.set_help_flag("-h,--help", "Print this help");
  const std::vector<Option> shared = shared_options(command, parsed);
  for (const Option& option : command.options) add_option(app, option);
  for (const Option& option : shared) add_option(app, option);

  try {
    app.parse(std::vector<std::string>{words.rbegin(), words.rend()});
  } catch (const CLI::CallForHelp&) {
    parsed.help = app.help();
    return parsed;
  } catch (const CLI::ParseError& error) {
    return usage_error(command, error.what());
  }
  if (command.operands == Operands::kInputsAndGuest && parsed.arguments.operands.empty()) {
    return usage_error(command, "name the folder of inputs");
  }
  if (runs_guest && parsed.arguments.guest.empty()) {
    return usage_error(command, command.operands == Operands::kCompiler ? "name a compiler"
                                                                        : "name a command to run");
  }
  if (command.operands == Operands::kTwoLogs && parsed.arguments.other_log.empty()) {
    return usage_error(command, "name two logs");
  }
  return parsed;
}

std::vector<Option> listed_options(const Command& command) {
  ParsedWords unused;
  std::vector<Option> options = command.options;
  for (const Option& option : shared_options(command, unused)) {
    if (option.name.starts_with('-')) options.push_back(option);
  }
  options.push_back({"--help", "", "Print this help", {}});
  for (Option& option : options) option.take = nullptr;
  return options;
}

bool asks_for_json(const Command& command, std::span<const std::string> words) {
  if (command.operands == Operands::kGuest) words = words.first(count_own_words(command, words));
  const auto end = std::ranges::find(words, "--");
  return command.role == Command::Role::kJudges && std::find(words.begin(), end, "--json") != end;
}

}  // namespace drec::cli
