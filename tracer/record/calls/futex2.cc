// futex_waitv, futex_wait, futex_wake and futex_requeue.
#include <algorithm>

#include "syscalls/x86_64/futex.h"
#include "tracer/record/calls/plans.h"

namespace drec {
namespace {

// Those of all the futexes that the call names.
std::uint32_t futex_flags(const RemoteMemory& memory, const Call& call) {
  if (call.number == rows::kSysFutexWait || call.number == rows::kSysFutexWake) {
    return static_cast<std::uint32_t>(call.args[3]);
  }
  const auto count =
      call.number == rows::kSysFutexRequeue ? 2 : static_cast<std::uint32_t>(call.args[1]);
  std::uint32_t flags = 0;
  for (std::uint32_t index = 0; index < std::min(count, rows::kMaxFutexWaiters); ++index) {
    const GuestAddress address{call.args[0] + index * sizeof(rows::KernelFutexWaiter)};
    if (const auto waiter = memory.read<rows::KernelFutexWaiter>(address)) flags |= waiter->flags;
  }
  return flags;
}

}  // namespace

CallPlan plan_futex2(StoppedGuest& guest, const Call& call) {
  // Their deadlines would be on the virtual clock, and the kernel's is another.
  if (guest.task.steady) return refuse(guest, ENOSYS, "a futex2 call in a steady run");
  // The kernel would store a node's number beside the futex while other threads run.
  constexpr std::uint32_t kNuma = 4;
  if ((futex_flags(guest.space.memory, call) & kNuma) == 0) return {};
  return refuse(guest, EINVAL, "FUTEX2_NUMA");
}

}  // namespace drec
