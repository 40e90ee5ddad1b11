// Checking the hashes that a program built by `drec cc` keeps of its own execution.
#pragma once

#include "replayer/replayed_space.h"

namespace drec {

// `event` is where the guest stands, and `describe` says what that is.
Comparison check_execution_hash(ReplayedSpace& space, const item::ExecutionHash& recorded,
                                std::uint64_t event, const std::function<std::string()>& describe);

}  // namespace drec
