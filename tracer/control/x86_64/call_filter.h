// Turning every call that does not come from the runtime's gate into a SIGSYS stop.
#pragma once

#include <csignal>

#include "tracer/control/guest_runtime.h"
#include "tracer/control/injector.h"

namespace drec {

// Syscall user dispatch does this for about a tenth of the cost of a seccomp filter that tests the
// instruction pointer, and before any outer filter can refuse the call. A new task or program lacks
// it. False if the system does.
Result<bool> dispatch_calls(Injector& injector);

enum class FilteredCalls {
  kVsyscalls,  // Neither dispatch nor ptrace sees these.
  kAllOutsideGate,
};

// Lasts through exec. It returns TRAP, which outranks an outer filter's ERRNO as TRACE would not.
Result<> install_filter(Injector& injector, const GuestRuntime& runtime, FilteredCalls calls);

// Whether either of the two raised the signal.
inline bool is_call_trap(const siginfo_t& info) {
  return info.si_signo == SIGSYS && info.si_code > 0 && info.si_code != SI_KERNEL;
}

// Whether the instruction before the task's ip is `int 0x80`.
bool made_legacy_call(const RemoteMemory& memory, const Registers& registers);
bool is_legacy_call_trap(const siginfo_t& info);

}  // namespace drec
