// Recording for the library's own workflows, which need more say than RecordOptions gives.
#pragma once

#include <stop_token>

#include "drec/record.h"

namespace drec {

struct ChaosRun;
class LogWriter;
struct LogHeader;

class FaultPolicy;

struct RecordControls {
  // The guest gets a session of its own, and starts with no signal blocked.
  bool detached = false;
  // Kills the guests.
  std::stop_token stop{};
  // In place of RecordOptions::inject. See faults/fault_policy.h.
  FaultPolicy* faults = nullptr;
  // Takes the place of a file at RecordOptions::log. The caller finishes it.
  LogWriter* log = nullptr;
  // Takes the place of RecordOptions::chaos. See chaos/chaos_run.h.
  ChaosRun* chaos = nullptr;
};

LogHeader header_for(const RecordOptions& options);

Result<Recording> record(const RecordOptions& options, const RecordControls& controls);

}  // namespace drec
