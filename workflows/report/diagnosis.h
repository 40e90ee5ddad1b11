// Putting a name to what happened.
#pragma once

#include "drec/report.h"
#include "workflows/report/snapshot.h"
#include "workflows/report/transcript.h"

namespace drec::reporting {

struct Evidence {
  const Survey& survey;
  const ProcessHistory& process;
  const Snapshot* snapshot = nullptr;
  const SanitizerReport* sanitizer = nullptr;  // Only if that is the failure.
};

// By the runtime's last words, which even a stripped program has.
std::string explain_abort(std::string_view output);

// Given the threads, deadlocks and output, sets the cause and what goes with it, and moves the
// thread that failed to the front.
void diagnose(const Evidence& evidence, Report& report);

}  // namespace drec::reporting
