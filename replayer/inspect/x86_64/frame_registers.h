// The registers of one stack frame, by their DWARF numbers on x86-64.
#pragma once

#include <array>
#include <cstdint>

#include "base/x86_64/registers.h"

namespace drec {

using FrameRegisters = std::array<std::uint64_t, 17>;

inline constexpr int kFramePointer = 6;
inline constexpr int kStackPointer = 7;
inline constexpr int kInstructionPointer = 16;

constexpr FrameRegisters frame_registers(const Registers& r) {
  return {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
          r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip};
}

}  // namespace drec
