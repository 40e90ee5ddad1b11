// As much of the ABI as it takes to recognize a call that gdb makes.
#pragma once

#include <cstdint>

#include "base/x86_64/registers.h"

namespace drec::gdb {

inline constexpr std::uint8_t kBreakpointInstruction = 0xcc;
// A function may use this much below its stack pointer.
inline constexpr std::uint64_t kRedZone = 128;

constexpr std::uint64_t first_argument(const Registers& at_entry) { return at_entry.rdi; }
constexpr std::uint64_t returned_value(const Registers& after) { return after.rax; }

}  // namespace drec::gdb
