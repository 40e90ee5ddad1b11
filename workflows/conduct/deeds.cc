#include "workflows/conduct/deeds.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <csignal>

#include "syscalls/call.h"

namespace drec {
namespace {

bool is_incidental(const Call& call) {
  switch (call.number) {
    case SYS_mmap:
      return (call.args[3] & MAP_ANONYMOUS) != 0;
    // An allocator makes more or fewer of these, by the alignment that it happens to get.
    case SYS_brk:
    case SYS_madvise:
    case SYS_mprotect:
    case SYS_mremap:
    case SYS_munmap:
    // So does whoever waits, by how soon the other side is done.
    case SYS_futex:
    case SYS_rt_sigaction:
    case SYS_rt_sigprocmask:
    case SYS_rt_sigreturn:
    case SYS_rt_sigsuspend:
    case SYS_sched_yield:
    case SYS_wait4:
    case SYS_waitid:
      return true;
    default:
      return false;
  }
}

}  // namespace

std::optional<std::uint32_t> deed_of(const StrandItem& item) {
  if (item.call != nullptr) {
    const Call& call = item.call->head.call;
    if (is_incidental(call) || is_restart(item.call->outcome.result)) return std::nullopt;
    return call.number;
  }
  if (const auto* signal = std::get_if<item::Signal>(&item.item)) {
    if (signal->number == SIGCHLD) return std::nullopt;
    return kFirstSignalDeed + signal->number;
  }
  if (std::holds_alternative<item::Exit>(item.item)) return kExitDeed;
  return std::nullopt;
}

}  // namespace drec
