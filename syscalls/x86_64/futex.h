// The operations of futex.
#pragma once

#include <linux/futex.h>

#include "syscalls/notation.h"
#include "syscalls/x86_64/kernel_types.h"
#include "syscalls/x86_64/newer_numbers.h"

namespace drec::rows {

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

    // With FUTEX2_NUMA these write beside each futex. Their callers fall back to futex.
    refused(kSysFutexWaitv, "puxpi"),
    refused(kSysFutexWait, "pzpxpi"),
    refused(kSysFutexWake, "ppix"),
    refused(kSysFutexRequeue, "pxii"),
};

}  // namespace drec::rows
