// A task's registers at the moments around a system call. Every path builds them here, so that all
// give the same.
#pragma once

#include <cstdint>

#include "base/x86_64/registers.h"
#include "preload/x86_64/entry_layout.h"
#include "syscalls/call.h"

namespace drec {

// The length of `syscall`, of `int 0x80`, and of the jump that a patch puts in their place.
inline constexpr std::uint64_t kCallInstructionSize = 2;

// A task that is making a call: ip is past the instruction, and rax still holds the number.
struct CallSite {
  Registers registers{};
  bool legacy = false;  // Made by `int 0x80`.
};

// The kernel overwrites orig_rax whenever the task enters it. So a stop that still shows this value
// proves that the task has run no instruction since it was resumed. Its lower half, -1, tells the
// kernel that there is no call to restart.
inline constexpr std::uint64_t kNotRunSince = 0x7ec0'ffff'ffff;

constexpr bool has_run_since_resumed(const Registers& registers) {
  return registers.orig_rax != kNotRunSince;
}

constexpr Registers about_to_run(Registers registers) {
  registers.orig_rax = kNotRunSince;
  return registers;
}

constexpr Registers outside_call(Registers registers) {
  registers.orig_rax = ~std::uint64_t{0};
  return registers;
}

// From a stop at the call's entry, or at the SIGSYS that took its place.
constexpr CallSite call_site_at_stop(Registers registers, bool legacy) {
  registers.rax = registers.orig_rax;
  return {registers, legacy};
}

constexpr Registers after_call(const CallSite& site, std::int64_t result) {
  Registers registers = about_to_run(site.registers);
  registers.rax = static_cast<std::uint64_t>(result);
  if (!site.legacy) {
    registers.rcx = registers.rip;
    registers.r11 = DREC_R11_AFTER_CALL;
  }
  return registers;
}

// As the kernel expects a call that a signal interrupted. Delivering the signal then restarts the
// call at the guest's own site, or turns the result into EINTR.
constexpr Registers interrupted_in_call(const CallSite& site, std::int64_t restart_code) {
  Registers registers = after_call(site, restart_code);
  registers.orig_rax = site.registers.rax;
  return registers;
}

// About to make the call again. No event marks this moment.
constexpr Registers before_call(const CallSite& site) {
  Registers registers = outside_call(site.registers);
  registers.rip -= kCallInstructionSize;
  return registers;
}

// As a patched site would enter the runtime.
constexpr Registers entering_runtime(const CallSite& site) {
  Registers registers = outside_call(site.registers);
  registers.rcx = registers.rip;
  registers.rip = DREC_ENTRY;
  return registers;
}

constexpr Registers with_arguments(Registers registers, const Call& call) {
  registers.rdi = call.args[0];
  registers.rsi = call.args[1];
  registers.rdx = call.args[2];
  registers.r10 = call.args[3];
  registers.r8 = call.args[4];
  registers.r9 = call.args[5];
  return registers;
}

// For an entry stop: the kernel is to run `call` in place of the one that it has entered.
constexpr Registers entering_instead(Registers registers, const Call& call) {
  registers.orig_rax = call.number;
  return with_arguments(registers, call);
}

// About to issue `call` from the `syscall` instruction at `instruction`.
constexpr Registers issuing(Registers registers, const Call& call, GuestAddress instruction) {
  registers.set_ip(instruction);
  registers.rax = call.number;
  return about_to_run(with_arguments(registers, call));
}

// The 64-bit call that the site asks for. An `int 0x80` without an equivalent keeps its number,
// marked with kUntranslatedCall.
Call requested_call(const CallSite& site);
inline constexpr std::uint32_t kUntranslatedCall = 0x2000'0000;

// What arch_prctl leaves after setting the base of fs or gs.
Registers with_segment_base(Registers registers, const Call& call);

// What a new task starts with. The kernel has chosen the stack and the segments that `born` has.
constexpr Registers after_birth(const CallSite& site, const Registers& born) {
  Registers registers = after_call(site, 0);
  registers.rsp = born.rsp;
  registers.fs_base = born.fs_base;
  registers.fs = born.fs;
  return registers;
}

constexpr bool is_64_bit(const Registers& registers) {
  constexpr std::uint64_t kUserCodeSegment = 0x33;
  return registers.cs == kUserCodeSegment;
}

}  // namespace drec
