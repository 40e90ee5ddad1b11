// Trying out what drec needs of the system, each in a child of its own. A sandbox or a hypervisor
// may accept a request and then ignore it, so only an effect that was seen counts.
#pragma once

#include "drec/result.h"

namespace drec {

enum class Facility {
  kTracing,
  kGuestMemory,  // Its maps, writes to its code, and the runtime's memory.
  kCounterTrap,
  kCallFilter,
  kCallDispatch,
  kCpuidFaulting,
  kDebugRegisters,
  kPagemapScan,
  kWriteTracking,
  kFixedLayout,
};

// The error says why it does not work. Any thread may call this.
Result<> try_facility(Facility facility);

}  // namespace drec
