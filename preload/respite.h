// During a respite from a storm of signals the supervisor keeps them blocked. The runtime may still
// make the calls from which the guest cannot learn that one is overdue. Compiles freestanding.
#pragma once

#include <sys/syscall.h>

#include <cstdint>

namespace drec {

enum class RespiteFrom : std::uint32_t {
  kNothing,
  kTimers,   // Or signals that the guest ignores.
  kSenders,  // One of them may tell the guest that it has sent a signal.
};

constexpr bool may_call_during(RespiteFrom respite, std::uint32_t number) {
  switch (number) {
    case SYS_clock_gettime:
    case SYS_gettimeofday:
    case SYS_time:
    case SYS_getrandom:
    case SYS_getpid:
    case SYS_getppid:
    case SYS_gettid:
    case SYS_getuid:
    case SYS_geteuid:
    case SYS_sched_yield:
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_lseek:
      return true;
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_openat:
    case SYS_close:
    case SYS_fstat:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_getdents64:
      return respite != RespiteFrom::kSenders;
    default:
      return respite == RespiteFrom::kNothing;
  }
}

}  // namespace drec
