// How a run has failed, and which failures are equal.
#pragma once

#include <string>
#include <string_view>

#include "drec/report.h"
#include "workflows/hunt/attempt.h"

namespace drec::hunting {

struct Symptom {
  std::string signature;  // The same for equal failures.
  Descriptor log;
  HuntFailure failure;  // Its ending, and what a report says.
};

// Writes the run's log and replays it.
Result<Symptom> examine(Attempt& attempt, const CampaignOptions& options);

// What tells one failed check from another in a program's last output, without the values that
// differ from run to run: the last line of source that it names, or else the words that its last
// line starts with.
std::string gist_of(std::string_view output);

}  // namespace drec::hunting
