// A replayed process that stands still to be looked at.
#pragma once

#include <map>
#include <span>

#include "replayer/inspect/modules.h"
#include "workflows/report/survey.h"

namespace drec::reporting {

struct StoppedProcess {
  const Survey& survey;
  const ProcessHistory& history;
  std::map<RecordedTid, Registers> threads;
  const MemoryReader& memory;
  std::span<const LoadedFile> files;
  Modules& modules;
};

}  // namespace drec::reporting
