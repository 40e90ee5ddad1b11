// MADV_DONTFORK and MADV_WIPEONFORK. A replay forks all memory, so the log says what the child
// lacks.
#pragma once

#include "tracer/record/address_space.h"

namespace drec {

Result<> follow_fork_advice(LiveTid parent, AddressSpace& child);

}  // namespace drec
