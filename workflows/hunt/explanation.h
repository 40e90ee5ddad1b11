// What was done to a run, in words.
#pragma once

#include <vector>

#include "workflows/hunt/attempt.h"

namespace drec::hunting {

std::vector<Perturbation> explain(const Attempt& attempt);

}  // namespace drec::hunting
