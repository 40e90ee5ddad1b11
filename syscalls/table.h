// The table of system calls. Compiles freestanding.
#pragma once

#include <cstdint>

#include "syscalls/call.h"
#include "syscalls/row.h"

namespace drec {

// The row of the call's request if it has one, or else that of its number. An unknown number gets
// a row that refuses it with ENOSYS. Takes constant time.
const Row& find_row(const Call& call);

bool has_row(std::uint32_t number);

}  // namespace drec
