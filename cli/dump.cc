#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/command.h"
#include "cli/json/json.h"
#include "cli/printing/output.h"
#include "cli/printing/text.h"
#include "cli/running/replaying.h"
#include "cli/usage/values.h"
#include "drec/log.h"

namespace drec::cli {
namespace {

constexpr std::size_t kBytesPerWrite = std::size_t{64} << 10;

void append_text_line(std::string& lines, const Event& event) {
  lines += describe_event(event);
  lines += '\n';
}

// A range of events may well be empty, but an unknown pid is a mistake.
Result<> require_process(const std::filesystem::path& log, int pid) {
  const Result<LogInfo> info = read_info(log);
  if (!info) return info.error();
  if (std::ranges::count(info->process_tree, pid, &ProcessInfo::pid) != 0) return {};
  return Error{ErrorKind::kInvalidArgument,
               fmt::format("--pid: the log has no process {}; drec info lists those it has", pid)};
}

Result<int> run(const EventFilter& filter, const Arguments& arguments, Console& console) {
  if (filter.from > filter.to) {
    return Error{ErrorKind::kInvalidArgument,
                 fmt::format("--from {} lies after --to {}", filter.from, filter.to)};
  }
  const auto append_line = arguments.json ? append_json_line : append_text_line;
  std::string lines;
  Result<> printed;
  bool has_events = false;
  const Result<EventsRead> read = read_events(arguments.log, filter, [&](const Event& event) {
    has_events = true;
    append_line(lines, event);
    if (lines.size() < kBytesPerWrite) return true;
    printed = print(lines);
    lines.clear();
    return static_cast<bool>(printed);
  });
  if (printed) printed = print(lines);

  if (!printed) return printed.error();
  if (!read) return read.error();
  if (!read->truncation.empty()) warn_of_truncation(read->truncation, console);
  if (filter.pid && !has_events) {
    if (const Result<> known = require_process(arguments.log, *filter.pid); !known)
      return known.error();
  }
  return 0;
}

}  // namespace

Command dump_command() {
  const auto filter = std::make_shared<EventFilter>();
  return {
      .name = "dump",
      .summary = "List the events of a log, one a line, without running it",
      .example = "drec dump --from 100 --to 120 test.drec",
      .options =
          {
              {"--pid", "P", "Only the events of process P and its threads",
               store(filter->pid, parse_pid)},
              {"--from", "N", "Start at event N", store(filter->from, parse_event_number)},
              {"--to", "N", "Stop after event N", store(filter->to, parse_event_number)},
          },
      .run = [filter](const Arguments& arguments,
                      Console& console) { return run(*filter, arguments, console); },
  };
}

}  // namespace drec::cli
