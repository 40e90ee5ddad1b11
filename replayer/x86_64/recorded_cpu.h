// This CPU against the one that recorded.
#pragma once

#include <optional>
#include <string>

#include "drec/result.h"
#include "logformat/log_header.h"

namespace drec {

// An error names the features that the guest was offered, and that this CPU lacks.
Result<> check_cpu_can_replay(const LogHeader& header);

// For a divergence with no other known cause. Nothing, if the two are of one model.
std::optional<std::string> blame_other_cpu(const LogHeader& header);

}  // namespace drec
