// The general registers as instructions number them, and the bits of the flags.
#pragma once

#include <array>
#include <cstdint>

#include "base/x86_64/registers.h"

namespace drec {

inline constexpr std::array kGeneralRegisters{
    &Registers::rax, &Registers::rcx, &Registers::rdx, &Registers::rbx,
    &Registers::rsp, &Registers::rbp, &Registers::rsi, &Registers::rdi,
    &Registers::r8,  &Registers::r9,  &Registers::r10, &Registers::r11,
    &Registers::r12, &Registers::r13, &Registers::r14, &Registers::r15};

inline constexpr std::uint64_t kArithmeticFlags = 0x8d5;
inline constexpr std::uint64_t kTrapFlag = 1 << 8;
// Set by faults and breakpoints. It lets the next instruction pass a hardware breakpoint.
inline constexpr std::uint64_t kResumeFlag = 1 << 16;

}  // namespace drec
