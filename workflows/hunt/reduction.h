// Dropping the perturbations that a failure does not need.
#pragma once

#include <optional>

#include "base/steady_clock.h"
#include "workflows/hunt/symptom.h"

namespace drec::hunting {

struct ReductionLimits {
  Duration timeout;  // The hunt's own, for a run.
  SteadyClock::time_point end;
};

// Runs the command again with less and less of `recipe`, under which it has shown `found`. Gives
// the simplest run that failed alike, with its perturbations, or nothing if none did so reliably.
Result<std::optional<Symptom>> reduce(Runner& runner, const Recipe& recipe, const Symptom& found,
                                      ReductionLimits limits, const CampaignOptions& options);

}  // namespace drec::hunting
