// What two runs were given differently before they split.
#pragma once

#include "drec/diff.h"
#include "workflows/diff/split.h"

namespace drec {

// How likely it is that a split only follows from what another strand did.
enum class Dependence { kNone, kPossible, kLikely };
Dependence dependence_of(const Histories& histories, const Split& split);

// One of each kind, the latest first. Those of an event lack their texts, and a "data" may yet
// prove to be a short read.
std::vector<DifferingInput> find_differing_inputs(const Histories& histories, const Split& split);

}  // namespace drec
