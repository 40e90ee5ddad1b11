// The second wall around replayed code. The first is ptrace, which emulates each of its calls. But
// a host also runs without emulation, for drec's own calls, with memory that the log has filled.
#pragma once

#include <sched.h>

#include <csignal>
#include <cstdint>

#include "tracer/control/guest_runtime.h"
#include "tracer/control/task.h"

namespace drec {

// The kind of fork that the supervisor traces from its start, and the kind that it seizes later.
inline constexpr std::uint64_t kTracedFork = CLONE_PARENT | CLONE_PTRACE | SIGCHLD;
inline constexpr std::uint64_t kUntracedFork = CLONE_PARENT;

// From here on the host and its forks can change nothing but themselves, and dump no core. Any
// other call fails with EPERM, except that one into the vsyscall page raises SIGSYS.
Result<> confine(StoppedTask& host, const GuestRuntime& runtime);

}  // namespace drec
