// The events that led up to a failure.
#pragma once

#include <vector>

#include "workflows/report/survey.h"

namespace drec::reporting {

// Those of the process in its last stream, up to `event`, which is counted within that stream.
Result<std::vector<Event>> read_last_events(const std::filesystem::path& log,
                                            const ProcessHistory& process, std::uint64_t event);

}  // namespace drec::reporting
