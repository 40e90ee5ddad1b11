// Hardware breakpoints, which a guest cannot see. Some virtual machines have none.
#pragma once

#include <span>

#include "base/address.h"
#include "tracer/control/task.h"

namespace drec {

// Each replaces what was set before, and returns false if the system refuses. Both raise SIGTRAP
// with TRAP_HWBKPT: before the instruction runs, or after a byte was read or written.
bool set_hardware_breakpoint(const StoppedTask& task, GuestAddress instruction);
bool set_hardware_watchpoint(const StoppedTask& task, Range bytes);

struct WatchedBytes {
  Range bytes;
  bool traps_reads = true;  // Writes always trap.
};
// The same for several. There is room for four aligned pieces of up to eight bytes.
bool set_hardware_watchpoints(const StoppedTask& task, std::span<const WatchedBytes> watched);
// After their trap: the indices of those that were hit, as bits.
unsigned hardware_watchpoints_hit(const StoppedTask& task, std::span<const WatchedBytes> watched);

void clear_debug_registers(const StoppedTask& task);

}  // namespace drec
