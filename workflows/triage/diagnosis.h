// From the facts of a crash to its cause. docs/triage.md gives the rules.
#pragma once

#include "workflows/triage/cause.h"
#include "workflows/triage/evidence.h"

namespace drec::triaging {

struct Diagnosis {
  Crash crash;
  Cause cause;
};

Diagnosis diagnose(const Evidence& evidence, origin::Symbols& symbols);

// What can be told without a replay. Crashes that differ in it seldom have one cause.
std::string symptom_of(const Run& run, origin::Symbols& symbols);

// Whether the diagnosis will look past the innermost frame of an allocation or a free.
bool ends_in_wrapper(const Evidence& evidence);

}  // namespace drec::triaging
