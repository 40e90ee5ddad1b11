// The part of a log that one process depends on, in the log's fixed order. It is found by reading
// all items once, without running anything.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "logformat/log_reader.h"
#include "replayer/timeline/cache_memory.h"
#include "replayer/timeline/timeline.h"

namespace drec {

// One of the address spaces that the process has lived in.
struct RouteProgram {
  // The log's number for the stream's event with that ordinal. Both count from 1.
  std::uint64_t number_of(std::uint64_t ordinal) const;
  // Of the stream's first event that has at least that number.
  std::uint64_t ordinal_from(std::uint64_t number) const;

  StreamId stream{};
  TimelineProgram description;
  AddressUse addresses;
  struct Events {
    std::uint64_t first_ordinal, first_number, count;
  };
  std::vector<Events> events;
};

struct Route {
  // Of the first process, if there is no pid.
  static Result<Route> find(LogReader& log, std::optional<RecordedTid> pid);

  // As of that event.
  std::optional<std::string> name_of(RecordedTid thread, std::uint64_t event) const;

  // The next items of one stream.
  struct Stretch {
    StreamId stream{};
    std::uint64_t items = 0;
    bool is_last = false;  // Of that stream.
  };
  struct FatalSignal {
    std::uint64_t ordinal = 0;  // Among the events of the last program's stream.
    RecordedTid thread{};
    item::Signal signal;
  };

  RecordedTid pid{};
  std::vector<Stretch> stretches;  // They end just before the process does.
  std::set<StreamId> streams;
  std::vector<RouteProgram> programs;
  std::set<FileId> written_files;
  std::map<std::string, item::OpenFile> files_by_path;
  std::map<std::pair<RecordedTid, std::uint64_t>, std::string> thread_names;  // And since when.
  std::uint64_t first_event = 0, last_event = 0;
  halt::EndOfHistory end;
  std::optional<FatalSignal> fatal_signal;
};

}  // namespace drec
