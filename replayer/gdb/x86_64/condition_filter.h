// Conditions as machine code. It runs in the guest, so that a pass for which none holds costs
// nanoseconds, and no stop.
#pragma once

#include <span>

#include "base/bytes.h"
#include "replayer/gdb/condition.h"

namespace drec::gdb {

// A filter for Timeline::add_breakpoint(), which lets a thread by only if each condition is zero.
// Empty if one needs a register that the code cannot read.
Bytes compile_filter(std::span<const Condition> conditions);

}  // namespace drec::gdb
