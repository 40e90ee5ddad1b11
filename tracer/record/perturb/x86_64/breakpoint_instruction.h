// int3.
#pragma once

#include <cstdint>

#include "base/x86_64/registers.h"

namespace drec {

inline constexpr std::uint8_t kBreakpointInstruction = 0xcc;

// Where one would lie that had just trapped.
inline GuestAddress breakpoint_behind(const Registers& registers) { return registers.ip() - 1; }

}  // namespace drec
