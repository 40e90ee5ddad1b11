// Keeping a failed run.
#pragma once

#include "workflows/campaign/result_folder.h"
#include "workflows/explore/fault_runs.h"

namespace drec::exploring {

// "EIO at write", or for several choices "EINTR at read, then alloc at malloc".
std::string describe(const Choices& choices);

// Verifies the trial's log and puts it into the folder. The failure has only its name there.
Result<ExploreFailure> keep_failure(Trial trial, const Choices& choices, const ResultFolder& folder,
                                    bool may_handle_sigsegv);

// These choices, at the same places, have also made it fail.
void add_other_faults(ExploreFailure& failure, const Choices& choices, const Ending& ending);

}  // namespace drec::exploring
