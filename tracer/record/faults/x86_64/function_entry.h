// A task at the first instruction of a function.
#pragma once

#include <array>
#include <cstdint>

#include "base/x86_64/registers.h"
#include "tracer/control/remote_memory.h"

namespace drec {

// The first ones that are integers or pointers.
inline constexpr std::array kArgumentRegisters{&Registers::rdi, &Registers::rsi, &Registers::rdx};

inline GuestAddress return_address(const Registers& registers, const RemoteMemory& memory) {
  return memory.read<GuestAddress>(registers.sp()).value_or(GuestAddress{});
}

}  // namespace drec
