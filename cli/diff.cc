#include "drec/diff.h"

#include "cli/command.h"
#include "cli/difference_text.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/replaying.h"

namespace drec::cli {
namespace {

Result<Diff> compare(const Arguments& arguments, Console& console) {
  const Progress progress{"comparing", console};
  return diff(arguments.log, arguments.other_log, {.may_handle_sigsegv = true});
}

std::string describe(const Diff& compared, const Arguments& arguments) {
  if (!compared.first_difference) return "no difference that matters\n";
  return describe_difference(*compared.first_difference, arguments.log.native(),
                             arguments.other_log.native());
}

Result<int> run(const Arguments& arguments, Console& console) {
  const Result<Diff> compared = compare(arguments, console);
  if (!compared) return compared.error();
  if (!compared->truncation.empty()) warn_of_truncation(compared->truncation, console);
  const Result<> printed =
      print(arguments.json ? json_line(*compared) : describe(*compared, arguments));
  if (!printed) return printed.error();
  return compared->first_difference ? kStatusFound : 0;
}

}  // namespace

Command diff_command() {
  return {
      .name = "diff",
      .summary = "Show the first difference that matters between two recordings",
      .example = "drec diff passed.drec failed.drec",
      .operands = Command::Operands::kTwoLogs,
      .run = run,
  };
}

}  // namespace drec::cli
