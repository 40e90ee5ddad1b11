// The registers that the hash of an event covers. Compiles freestanding.
#pragma once

#include <cstdint>

#include "base/x86_64/registers.h"
#include "syscalls/call.h"

namespace drec {

// The order is part of the log format. The flags are left out because CPUs differ in those that
// an instruction leaves undefined; rcx and r11 because `syscall` overwrites them.
struct CallRegisters {
  std::uint64_t rax, rdi, rsi, rdx, r10, r8, r9, rbx, rbp, r12, r13, r14, r15, rsp, rip;

  static constexpr CallRegisters of(const Registers& r) {
    return {r.rax, r.rdi, r.rsi, r.rdx, r.r10, r.r8,  r.r9, r.rbx,
            r.rbp, r.r12, r.r13, r.r14, r.r15, r.rsp, r.rip};
  }

  constexpr Call call() const {
    return {static_cast<std::uint32_t>(rax), {rdi, rsi, rdx, r10, r8, r9}};
  }
};

}  // namespace drec
