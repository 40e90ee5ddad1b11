// The operations of futex, and its successors.
#pragma once

#include <linux/futex.h>

#include "syscalls/notation.h"
#include "syscalls/x86_64/kernel_types.h"
#include "syscalls/x86_64/newer_numbers.h"

namespace drec::rows {

// struct futex_waitv, which the headers of Linux 5.15 lack.
struct KernelFutexWaiter {
  std::uint64_t value, address;
  std::uint32_t flags, reserved;
};
inline constexpr std::uint32_t kMaxFutexWaiters = 128;

inline constexpr Operand kReadsFutex = reads<int>(Arg{0});
inline constexpr Operand kReadsFutexTimeout = reads<KernelTimespec>(Arg{3});

// The kernel sets the waiters bit of a priority-inheriting futex even if the wait then fails.
constexpr Operand updates_futex(Arg at) { return updates<int>(at, When::kAlways); }

inline constexpr Row kFutexRows[] = {
    refused(SYS_futex, "pxuppx").unless_listed(by_int(Arg{1}, FUTEX_CMD_MASK)),

    {{SYS_futex, FUTEX_WAIT}, "pxup", Blocks::kAlways, {kReadsFutex, kReadsFutexTimeout}},
    {{SYS_futex, FUTEX_WAIT_BITSET}, "pxuppx", Blocks::kAlways, {kReadsFutex, kReadsFutexTimeout}},
    {{SYS_futex, FUTEX_WAKE}, "pxi", Blocks::kNever},
    {{SYS_futex, FUTEX_WAKE_BITSET}, "pxippx", Blocks::kNever},
    {{SYS_futex, FUTEX_REQUEUE}, "pxiip", Blocks::kNever},
    {{SYS_futex, FUTEX_CMP_REQUEUE}, "pxiipu", Blocks::kNever, {kReadsFutex}},
    {{SYS_futex, FUTEX_WAKE_OP}, "pxiipx", Blocks::kNever, {updates_futex(Arg{4})}},

    {{SYS_futex, FUTEX_LOCK_PI},
     "pxup",
     Blocks::kMaybe,
     {updates_futex(Arg{0}), kReadsFutexTimeout},
     Handling::kPriorityFutex},
    {{SYS_futex, FUTEX_LOCK_PI2},
     "pxup",
     Blocks::kMaybe,
     {updates_futex(Arg{0}), kReadsFutexTimeout},
     Handling::kPriorityFutex},
    {{SYS_futex, FUTEX_TRYLOCK_PI},
     "px",
     Blocks::kNever,
     {updates_futex(Arg{0})},
     Handling::kPriorityFutex},
    {{SYS_futex, FUTEX_UNLOCK_PI},
     "px",
     Blocks::kNever,
     {updates_futex(Arg{0})},
     Handling::kPriorityFutex},
    {{SYS_futex, FUTEX_WAIT_REQUEUE_PI},
     "pxupp",
     Blocks::kAlways,
     {kReadsFutex, kReadsFutexTimeout, updates_futex(Arg{4})},
     Handling::kPriorityFutex},
    {{SYS_futex, FUTEX_CMP_REQUEUE_PI},
     "pxiipu",
     Blocks::kNever,
     {kReadsFutex, updates_futex(Arg{4})},
     Handling::kPriorityFutex},

    {kSysFutexWaitv,
     "puxpi",
     Blocks::kAlways,
     {reads(Arg{0}, array_of<KernelFutexWaiter>(Arg{1}, kMaxFutexWaiters)),
      reads<KernelTimespec>(Arg{3})},
     Handling::kFutex2},
    {kSysFutexWait,
     "pzpxpi",
     Blocks::kAlways,
     {kReadsFutex, reads<KernelTimespec>(Arg{4})},
     Handling::kFutex2},
    {kSysFutexWake, "ppix", Blocks::kNever, {}, Handling::kFutex2},
    {kSysFutexRequeue,
     "pxii",
     Blocks::kNever,
     {reads<KernelFutexWaiter[2]>(Arg{0})},
     Handling::kFutex2},
};

}  // namespace drec::rows
