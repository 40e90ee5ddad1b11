// Where a signal frame lies. Its size differs between kernels and CPUs, so its bytes are logged.
#pragma once

#include <vector>

#include "base/x86_64/registers.h"
#include "tracer/control/remote_memory.h"

namespace drec {

Range frame_at_handler_entry(const RemoteMemory& memory, const Registers& registers);

// The handler was entered by a step. If the interrupted instruction is `popf`, the kernel takes the
// step's trap flag for the guest's own, and saves it in the frame.
Result<> hide_step_in_frame(const RemoteMemory& memory, const Registers& registers,
                            const Registers& interrupted);

// What rt_sigreturn reads: the context, and the vector registers that it points to.
std::vector<Range> frame_at_handler_return(const RemoteMemory& memory, const Registers& registers);

// Where the kernel may have begun a frame below `stack_pointer`. Some of it is not mapped.
std::vector<Range> pages_of_unfinished_frame(GuestAddress stack_pointer);

}  // namespace drec
