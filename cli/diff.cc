#include "drec/diff.h"

#include <fmt/core.h>

#include <memory>

#include "cli/command.h"
#include "cli/diff/difference_text.h"
#include "cli/json/json.h"
#include "cli/printing/output.h"
#include "cli/printing/progress.h"
#include "cli/running/replaying.h"

namespace drec::cli {
namespace {

Result<Diff> compare(bool strict, const Arguments& arguments, Console& console) {
  const Progress progress{"comparing", console};
  return diff(arguments.log, arguments.other_log, {.strict = strict, .may_handle_sigsegv = true});
}

std::string describe(const Diff& compared, const Arguments& arguments) {
  if (!compared.first_difference) return "no difference that matters\n";
  return describe_difference(*compared.first_difference, arguments.log.native(),
                             arguments.other_log.native());
}

Result<int> run(bool strict, const Arguments& arguments, Console& console) {
  const Result<Diff> compared = compare(strict, arguments, console);
  if (!compared) return compared.error();
  if (!compared->truncation.empty()) warn_of_truncation(compared->truncation, console);
  const Result<> printed =
      print(arguments.json ? json_line(*compared) : describe(*compared, arguments));
  if (!printed) return printed.error();
  if (!compared->first_difference && compared->forgiven > 0) {
    console.note(
        fmt::format("calls that differ only in what looks like pids, addresses, times or temporary "
                    "names: {}; --strict shows the first",
                    compared->forgiven));
  }
  return compared->first_difference ? kStatusFound : 0;
}

}  // namespace

Command diff_command() {
  const auto strict = std::make_shared<bool>();
  return {
      .name = "diff",
      .summary = "Show the first difference that matters between two recordings",
      .example = "drec diff passed.drec failed.drec",
      .operands = Command::Operands::kTwoLogs,
      .options = {{"--strict", "", "Forgive no pid, address or time in paths and output",
                   set(*strict, true)}},
      .run = [strict](const Arguments& arguments,
                      Console& console) { return run(*strict, arguments, console); },
  };
}

}  // namespace drec::cli
