// Running a program without drec, for those runs of which only the end matters.
#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "drec/ending.h"
#include "drec/replay.h"

namespace drec {

struct NativeRun {
  const std::string& program;  // A path.
  const std::vector<std::string>& arguments;
  const std::vector<std::string>& environment;
  const Descriptor& input;
  std::chrono::nanoseconds timeout;
  std::stop_token stop;
  std::function<void(Channel, std::string_view)> on_output;
};

// In a session of its own, whose process group ends with it. It dumps no core. If it is stopped, it
// has timed out.
Result<Ending> run_natively(const NativeRun& run);

}  // namespace drec
