#include <fmt/format.h>

#include "cli/command.h"
#include "cli/info/process_tree.h"
#include "cli/json/json.h"
#include "cli/printing/output.h"
#include "cli/printing/text.h"
#include "cli/running/replaying.h"
#include "drec/log.h"

namespace drec::cli {
namespace {

std::string describe_log(const std::filesystem::path& log, const LogInfo& info) {
  std::string text;
  const auto row = [&text](std::string_view name, const std::string& value) {
    text += fmt::format("{:<11}{}\n", name, harmless(value));
  };
  row("log", fmt::format("{} (format {})", log.native(), info.format_version));
  row("command", describe_command(info.command));
  row("directory", info.directory);
  row("cpu", fmt::format("{} ({})", info.cpu.model, info.cpu.level));
  row("needs", fmt::format("{}", fmt::join(info.cpu.features, " ")));
  row("ending", info.ending ? describe_ending(*info.ending) : "unknown");
  row("events", fmt::format("{} ({} on the fast path)", info.events, info.fast_path_events));
  row("processes", std::to_string(info.processes));
  row("threads", std::to_string(info.threads));
  row("signals", std::to_string(info.signals));
  row("positions", std::to_string(info.positions));
  row("size", fmt::format("{} of events, {} of files", describe_size(info.event_bytes),
                          describe_size(info.file_bytes)));
  for (const std::string& warning : info.warnings) row("warning", warning);
  if (!info.process_tree.empty()) text += '\n' + describe_process_tree(info.process_tree);
  return text;
}

Result<int> run(const Arguments& arguments, Console& console) {
  const Result<LogInfo> info = read_info(arguments.log);
  if (!info) return info.error();

  const Result<> printed =
      print(arguments.json ? json_line(arguments.log, *info) : describe_log(arguments.log, *info));
  if (!printed) return printed.error();
  if (!info->truncation.empty()) warn_of_truncation(info->truncation, console);
  return 0;
}

}  // namespace

Command info_command() {
  return {
      .name = "info",
      .summary = "Summarise a log and its processes without running it",
      .example = "drec info --json test.drec",
      .run = run,
  };
}

}  // namespace drec::cli
