// Replaying the events that always stop the guest: trapped instructions and signals.
#pragma once

#include "replayer/replayed_space.h"

namespace drec {

Result<Comparison> replay_instruction(ReplayedSpace& space, const item::Instruction& recorded,
                                      std::uint64_t event);

// No signal is ever delivered to the host process. The consequences that follow write the logged
// frame and registers.
Result<Comparison> replay_signal(ReplayedSpace& space, const item::Signal& recorded,
                                 std::uint64_t event);

}  // namespace drec
