// The CPU as a guest sees it: this one, less the features whose results cannot be recorded, and
// less those beyond the level that was asked for.
#pragma once

#include "drec/cpu.h"
#include "logformat/items.h"
#include "tracer/control/remote_memory.h"

namespace drec {

// Fills in the results.
void execute_for_guest(item::Instruction& instruction, CpuLevel level);

// The kernel also tells of features on a program's first stack, which starts at its argument count.
Result<> limit_auxiliary_vector(const RemoteMemory& memory, Range stack, CpuLevel level);

}  // namespace drec
