// Functions through which unrelated bugs pass, so that their callers are to blame. They are known
// by their names.
#pragma once

#include <string>

#include "drec/replay.h"

namespace drec::triaging {

// Without its parameters. Empty if it has no name.
std::string function_of(const StackFrame& frame);

bool only_gives_up(const StackFrame& frame);        // Such as die() or throw_error().
bool only_manages_memory(const StackFrame& frame);  // Such as xmalloc() or node_free().
bool is_destructor(const StackFrame& frame);

}  // namespace drec::triaging
