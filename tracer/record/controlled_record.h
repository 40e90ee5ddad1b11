// Recording for the library's own workflows, which need more say than RecordOptions gives.
#pragma once

#include <stop_token>

#include "drec/record.h"

namespace drec {

struct RecordControls {
  // The guest gets a session of its own, and starts with no signal blocked.
  bool detached = false;
  // Kills the guests.
  std::stop_token stop{};
};

Result<Recording> record(const RecordOptions& options, const RecordControls& controls);

}  // namespace drec
