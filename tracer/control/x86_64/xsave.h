// A task's floating-point and vector registers, to and from this CPU's XSAVE layout.
#pragma once

#include "base/x86_64/extended_registers.h"
#include "tracer/control/task.h"

namespace drec {

// Equal registers give equal values: what the CPU may change without cause is left out, namely
// which components count as in use, and the x87 instruction and operand pointers.
Result<ExtendedRegisters> read_extended_registers(const StoppedTask& task);

// Clears the x87 pointers.
Result<> write_extended_registers(const StoppedTask& task, const ExtendedRegisters& registers);

}  // namespace drec
