#include "base/error.h"
#include "drec/log.h"
#include "logformat/log_reader.h"
#include "logformat/process_tree.h"

namespace drec {

Result<LogInfo> read_info(const std::filesystem::path& log) {
  const std::unique_ptr<LogReader> reader = DREC_TRY(LogReader::open(log));
  LogInfo info;
  logformat::ProcessTree tree;
  while (const std::optional<StreamItem> next = DREC_TRY(reader->next())) {
    info.events += count_events(next->item);
    if (const auto* calls = std::get_if<item::Calls>(&next->item); calls && calls->fast_path) {
      info.fast_path_events += calls->count;
    }
    DREC_TRY(tree.follow(next->stream, next->item));
    if (std::holds_alternative<item::Signal>(next->item)) ++info.signals;
    if (std::holds_alternative<item::Position>(next->item)) ++info.positions;
  }
  info.format_version = reader->format_version();
  info.command = reader->header().command;
  info.directory = reader->header().directory;
  info.cpu = {reader->header().cpu, reader->header().cpu_level, reader->header().cpu_features};
  info.ending = reader->ending();
  info.process_tree = std::move(tree).finish();
  info.processes = info.process_tree.size();
  for (const ProcessInfo& process : info.process_tree) info.threads += process.threads;
  info.event_bytes = reader->event_bytes();
  info.file_bytes = reader->file_bytes();
  info.warnings = DREC_TRY(reader->warnings());
  info.truncation = DREC_TRY(reader->truncation());
  return info;
}

}  // namespace drec
