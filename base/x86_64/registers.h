// The general registers of an x86-64 task. Compiles freestanding.
#pragma once

#include <cstdint>

#include "base/address.h"

namespace drec {

// In the order of the kernel's user_regs_struct.
struct Registers {
  std::uint64_t r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi;
  std::uint64_t orig_rax, rip, cs, rflags, rsp, ss, fs_base, gs_base, ds, es, fs, gs;

  constexpr GuestAddress ip() const { return GuestAddress{rip}; }
  constexpr GuestAddress thread_pointer() const { return GuestAddress{fs_base}; }
  constexpr GuestAddress sp() const { return GuestAddress{rsp}; }
  constexpr void set_ip(GuestAddress address) { rip = address.value(); }
  constexpr bool operator==(const Registers&) const = default;
};

}  // namespace drec
