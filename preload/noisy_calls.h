// The calls that the supervisor of a steady recording must see. Compiles freestanding.
#pragma once

#include <sys/syscall.h>

#include "syscalls/call.h"
#include "syscalls/row.h"

namespace drec {

constexpr bool moves_bytes(const Row& row) {
  return row.partial.kind == rows::PartialResult::Kind::kBytes;
}

constexpr bool may_meet_noise(const Row& row, const Call& call) {
  if (row.timeout.kind != rows::Timeout::Kind::kNone) return true;
  switch (call.number) {
    case SYS_futex:
      return row.blocks != Blocks::kNever && call.args[3] != 0;
    case SYS_alarm:
    case SYS_clock_gettime:
    case SYS_clock_nanosleep:
    case SYS_getcpu:
    case SYS_getitimer:
    case SYS_getpgid:
    case SYS_getpgrp:
    case SYS_getpid:
    case SYS_getppid:
    case SYS_getrandom:
    case SYS_getrusage:
    case SYS_getsid:
    case SYS_gettid:
    case SYS_gettimeofday:
    case SYS_mq_timedreceive:
    case SYS_mq_timedsend:
    case SYS_nanosleep:
    case SYS_poll:
    case SYS_select:
    case SYS_sendfile:
    case SYS_setitimer:
    case SYS_splice:
    case SYS_sysinfo:
    case SYS_time:
    case SYS_timer_create:
    case SYS_timer_delete:
    case SYS_timer_gettime:
    case SYS_timer_settime:
    case SYS_timerfd_gettime:
    case SYS_timerfd_settime:
    case SYS_times:
    case SYS_wait4:
    case SYS_waitid:
      return true;
    default:
      return moves_bytes(row);
  }
}

}  // namespace drec
