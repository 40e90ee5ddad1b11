// Stores that outlive the task which made them, and that a replay cannot make again: the kernel's
// for a dying task, and those of a killed task since its last event. They are logged as data.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// Logs in `log` what the files hold that `owner` maps as shared in `range`. `owner` may be gone.
void log_shared_bytes(Recorder& recorder, AddressSpace& log, const AddressSpace& owner,
                      Range range);

// All that other address spaces can see of this one, which is gone.
Result<> log_shared_memory(Recorder& recorder, AddressSpace& space);

// All writable memory, for an address space that lives on in another process.
Result<> log_writable_memory(AddressSpace& space);

}  // namespace drec
