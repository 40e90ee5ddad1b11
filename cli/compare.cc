#include "drec/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "cli/compare/comparison_result.h"
#include "cli/compare/shell_words.h"
#include "cli/running/campaign.h"
#include "cli/usage/values.h"

namespace drec::cli {
namespace {

Result<CompareVariable> parse_range(std::string_view text) {
  const Error malformed = bad_value(text, "a range of whole numbers such as x=-10..10");
  const std::size_t equals = text.find('='), dots = text.find("..", equals);
  if (dots == std::string_view::npos) return malformed;
  CompareVariable variable{std::string{text.substr(0, equals)}, {}};
  for (const auto& [digits, number] :
       {std::pair{text.substr(equals + 1, dots - equals - 1), &variable.values.low},
        std::pair{text.substr(dots + 2), &variable.values.high}}) {
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), *number);
    if (error == std::errc::result_out_of_range) {
      return bad_value(text, fmt::format("a range: {} overflows a signed 64-bit number", digits));
    }
    if (error != std::errc{} || end != digits.end()) return malformed;
  }
  return variable;
}

Result<> add_range(CompareOptions& options, const std::string& text) {
  const Result<CompareVariable> variable = parse_range(text);
  if (!variable) return variable.error();
  options.variables.push_back(*variable);
  return {};
}

void warn_of_shell_syntax(const CompareOptions& options, Console& console) {
  constexpr std::array<std::string_view, 6> kOperators{"|", "<", ">", "&&", "||", "2>&1"};
  for (const std::vector<std::string>* command : {&options.old_command, &options.new_command}) {
    const auto word = std::ranges::find_first_of(*command, kOperators);
    if (word == command->end()) continue;
    return console.warning(
        fmt::format("no shell runs, so {} is a plain argument; for one, write sh -c '...'", *word));
  }
}

Result<Comparison> compare_attended(CompareOptions options, Console& console) {
  const Attendance attendance{options.campaign, {"comparing", "inputs", "differ"}, console};
  return compare(options);
}

Result<int> run(CompareOptions options, const Arguments& arguments, Console& console) {
  for (const std::string& range : arguments.operands) {
    if (const Result<> added = add_range(options, range); !added) return added.error();
  }
  if (options.old_command.empty() || options.new_command.empty() ||
      options.variables.empty() == options.inputs.empty()) {
    return Error{ErrorKind::kInvalidArgument,
                 "give --old, --new, and either --range or --inputs; see drec compare --help"};
  }
  warn_of_shell_syntax(options, console);
  const Result<Comparison> comparison = compare_attended(std::move(options), console);
  if (!comparison) return comparison.error();
  return show_result(*comparison, arguments.json, console);
}

}  // namespace

Command compare_command() {
  const auto settings = std::make_shared<CompareOptions>();
  CompareOptions& options = *settings;
  const auto parse_number = [](std::string_view text) {
    return text == "0" ? Result<std::uint64_t>{0} : parse_count(text);
  };
  return {
      .name = "compare",
      .summary = "Count and locate the inputs on which two commands behave differently",
      .example =
          "drec compare --old './v1 {x} {y}' --new './v2 {x} {y}' --range x=-99..99 --range y=0..9",
      .operands = Command::Operands::kRanges,
      .options = with_campaign_options(
          {
              {"--old", "CMD", "One command, split into words as by a shell; none runs",
               store(options.old_command, split_into_words)},
              {"--new", "CMD", "The other command", store(options.new_command, split_into_words)},
              {"--range", "NAME=LO..HI", "Try these values for {NAME}; give one for each name",
               [&options](const std::string& text) { return add_range(options, text); },
               /*repeats=*/true},
              {"--inputs", "DIR", "Try these files, for @@ or else on stdin",
               store(options.inputs, parse_path)},
              {"--samples", "N", "Try N at random (all up to 1,000,000, else 10,000)",
               store(options.samples, parse_count)},
              {"--seed", "N", "Draw the samples by this number (0)",
               store(options.seed, parse_seed)},
              {"--examples", "N", "Keep logs for the first N ranges or files (100)",
               store(options.examples, parse_number)},
              {"--ignore-stderr", "", "Compare only the status and stdout",
               set(options.ignore_stderr, true)},
              {"--strict", "", "Forgive no pid, address or program name in the output",
               set(options.strict, true)},
          },
          options.campaign, "End each run after T (10s)"),
      .run = [settings](const Arguments& arguments,
                        Console& console) { return run(*settings, arguments, console); },
  };
}

}  // namespace drec::cli
