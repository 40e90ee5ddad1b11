// Describes the events that a difference names.
#pragma once

#include <array>

#include "drec/diff.h"

namespace drec {

// Fills in each text that is empty, and tells a short read from other data.
Result<> describe_events(const std::array<std::filesystem::path, 2>& logs, Difference& difference);

}  // namespace drec
