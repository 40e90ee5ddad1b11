// Hardware breakpoints, which a guest cannot see. Some virtual machines have none.
#pragma once

#include "base/address.h"
#include "tracer/control/task.h"

namespace drec {

// Each replaces what was set before, and returns false if the system refuses. Both raise SIGTRAP
// with TRAP_HWBKPT: before the instruction runs, or after a byte was read or written.
bool set_hardware_breakpoint(const StoppedTask& task, GuestAddress instruction);
bool set_hardware_watchpoint(const StoppedTask& task, Range bytes);

void clear_debug_registers(const StoppedTask& task);

}  // namespace drec
