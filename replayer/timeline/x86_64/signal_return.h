// Recognising the end of a signal's handler.
#pragma once

#include <sys/syscall.h>

#include <array>

#include "base/memory_reader.h"
#include "base/x86_64/registers.h"

namespace drec {

inline bool is_about_to_return_from_signal(const Registers& registers, const MemoryReader& memory) {
  constexpr std::array<std::uint8_t, 2> kSyscall{0x0f, 0x05};
  std::array<std::uint8_t, 2> code{};
  return registers.rax == SYS_rt_sigreturn &&
         memory.read_some(registers.ip(), code) == code.size() && code == kSyscall;
}

}  // namespace drec
