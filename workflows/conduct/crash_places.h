// Where a guest crashed. A log does not say, so it takes a replay.
#pragma once

#include "workflows/conduct/strands.h"

namespace drec {

// If a process was killed, gives the last fault of each strand its place: the instruction's offset
// in its file, which is the same in every run. Released hashes depend on this.
Result<> locate_crashes(const std::filesystem::path& log, bool may_handle_sigsegv,
                        std::vector<Strand>& strands);

}  // namespace drec
