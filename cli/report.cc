#include "drec/report.h"

#include <memory>

#include <fmt/core.h>
#include "cli/command.h"
#include "cli/json/json.h"
#include "cli/printing/output.h"
#include "cli/printing/progress.h"
#include "cli/report/report_text.h"
#include "cli/running/replaying.h"
#include "cli/usage/debug_folders.h"
#include "cli/usage/values.h"

namespace drec::cli {
namespace {

Result<Report> investigate(const std::filesystem::path& log, ReportOptions options,
                           Console& console) {
  Progress progress{"replaying", console};
  options.may_handle_sigsegv = true;
  options.on_progress = [&](std::uint64_t done, std::uint64_t total) {
    progress.update(done, total);
  };
  return report(log, options);
}

Result<int> run(const ReportOptions& options, const Arguments& arguments, Console& console) {
  const Result<Report> found = investigate(arguments.log, options, console);
  if (!found) return found.error();
  if (!found->truncation.empty()) warn_of_truncation(found->truncation, console);
  if (found->divergence) report_divergence(*found->divergence, console);
  const Result<> printed =
      print(arguments.json ? json_line(arguments.log, *found) : describe_report(*found));
  if (!printed) return printed.error();
  if (!arguments.json && !found->threads.empty()) {
    console.suggest(fmt::format("debug --pid {} --at end", found->lineage.back().pid),
                    arguments.log);
  }
  return found->divergence && found->threads.empty() ? kStatusCannotJudge : 0;
}

}  // namespace

Command report_command() {
  const auto options = std::make_shared<ReportOptions>();
  return {
      .name = "report",
      .summary = "Show where the guest crashed, hung or exited, with all stacks",
      .example = "drec report failed.drec",
      .options =
          {
              {"--pid", "P", "Report on process P, not on the one that failed first",
               store(options->pid, parse_pid)},
              debug_folder_option(options->debug_folders),
          },
      .run = [options](const Arguments& arguments,
                       Console& console) { return run(*options, arguments, console); },
  };
}

}  // namespace drec::cli
