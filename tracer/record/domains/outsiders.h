// Finding processes outside the recording that can store to the guests' shared memory.
//
// The kernel does not tell who maps a file, so this reads the maps of every process now and then.
#pragma once

#include <chrono>
#include <map>
#include <memory>

#include "base/steady_clock.h"
#include "tracer/control/file_mappings.h"
#include "tracer/record/mapped_files.h"

namespace drec {

class Outsiders {
 public:
  using Clock = SteadyClock;

  // On the supervisor's thread.
  explicit Outsiders(Warnings& warnings);

  // A task has mapped the file as shared.
  void note_mapping(LiveTid task, const FileMapping& mapping, MappedFile& file);

  // Looks if it is time to. Returns when it next is.
  Clock::time_point keep_watch(Clock::time_point now);
  void take_last_look();

 private:
  void look();
  bool is_guest(LiveTid process) const;

  Warnings& warnings_;
  LiveTid supervisor_;
  std::map<FileIdentity, std::weak_ptr<MappedFile>> watched_;  // As /proc/PID/maps names them.
  bool has_news_ = false;
  Clock::time_point affordable_from_{};
  Clock::time_point next_look_{};
};

}  // namespace drec
