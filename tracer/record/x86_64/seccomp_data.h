// A call as a seccomp filter sees it.
#pragma once

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#include "tracer/control/x86_64/call_state.h"

namespace drec {

inline constexpr std::uint32_t kNativeArchitecture = AUDIT_ARCH_X86_64;

inline seccomp_data seccomp_data_of(const CallSite& site) {
  const Registers& r = site.registers;
  const auto number = static_cast<int>(r.rax);
  if (!site.legacy)
    return {number, kNativeArchitecture, r.rip, {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9}};
  seccomp_data data{number, AUDIT_ARCH_I386, r.rip, {r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp}};
  for (auto& argument : data.args) argument &= UINT32_MAX;
  return data;
}

// About to end its thread from the same site.
constexpr Registers before_exit(const CallSite& site) {
  constexpr std::uint64_t kLegacyExit = 1;
  Registers registers = before_call(site);
  registers.rax = site.legacy ? kLegacyExit : SYS_exit;
  return registers;
}

}  // namespace drec
