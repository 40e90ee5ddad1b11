// Replaying a run of system calls: in the runtime where the guest's sites lead there, and
// otherwise in the supervisor.
#pragma once

#include "replayer/output_pump.h"
#include "replayer/replayed_space.h"

namespace drec {

// Leaves the task just past the last call, having run no further instruction.
Result<Comparison> replay_calls(ReplayedSpace& space, const item::Calls& calls,
                                std::uint64_t first_event, OutputPump& output, bool fast_path);

}  // namespace drec
