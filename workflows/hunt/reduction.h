// Dropping the perturbations that a failure does not need.
#pragma once

#include <optional>

#include "workflows/hunt/symptom.h"

namespace drec::hunting {

// Runs the command again with less and less of `recipe`, under which it has shown `found`. Gives
// the last run that failed alike, with its perturbations, or nothing if none did.
Result<std::optional<Symptom>> reduce(Runner& runner, Recipe recipe, const Symptom& found,
                                      Duration timeout, const CampaignOptions& options);

}  // namespace drec::hunting
