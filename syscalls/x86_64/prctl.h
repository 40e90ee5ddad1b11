// The options of prctl. Many fail unless their unused arguments are 0, so those count as used.
#pragma once

#include <linux/prctl.h>

#include "base/hash_slots.h"
#include "syscalls/notation.h"

namespace drec::rows {

inline constexpr int kSetVma = 0x53564d41;   // PR_SET_VMA, Linux 5.17
inline constexpr int kGetAuxv = 0x41555856;  // PR_GET_AUXV, Linux 6.4
inline constexpr int kSetMdwe = 65;          // PR_SET_MDWE, Linux 6.3

inline constexpr Row kPrctlRows[] = {
    refused(SYS_prctl, "ipppp", EINVAL).unless_listed(by_int(Arg{0})),

    {{SYS_prctl, PR_GET_NAME}, "is", Blocks::kNever, {writes<char[16]>(Arg{1})}},
    {{SYS_prctl, PR_SET_NAME}, "is", Blocks::kNever, {reads_text(Arg{1}, 15)}},
    {{SYS_prctl, kSetVma}, "izpzs", Blocks::kNever, {reads_text(Arg{4}, 80)}},
    {{SYS_prctl, kGetAuxv}, "ipzzz", Blocks::kNever, {writes(Arg{1}, counted_by_result(Arg{2}))}},
    {{SYS_prctl, PR_GET_TID_ADDRESS}, "ip", Blocks::kNever, {writes<long>(Arg{1})}},
    {{SYS_prctl, PR_GET_PDEATHSIG}, "ip", Blocks::kNever, {writes<int>(Arg{1})}},
    {{SYS_prctl, PR_SET_PDEATHSIG}, "iz", Blocks::kNever},
    {{SYS_prctl, PR_GET_CHILD_SUBREAPER}, "ip", Blocks::kNever, {writes<int>(Arg{1})}},
    {{SYS_prctl, PR_SET_CHILD_SUBREAPER}, "iz", Blocks::kNever},

    {{SYS_prctl, PR_GET_DUMPABLE}, "i", Blocks::kNever, {}, Handling::kDumpable},
    {{SYS_prctl, PR_SET_DUMPABLE}, "iz", Blocks::kNever, {}, Handling::kDumpable},
    {{SYS_prctl, PR_SET_PTRACER}, "il", Blocks::kNever},
    {{SYS_prctl, PR_GET_SECCOMP}, "i", Blocks::kNever, {}, Handling::kSeccomp},
    {{SYS_prctl, PR_SET_SECCOMP}, "izp", Blocks::kNever, {}, Handling::kSeccomp},
    {{SYS_prctl, PR_GET_NO_NEW_PRIVS}, "izzzz", Blocks::kNever},
    {{SYS_prctl, PR_SET_NO_NEW_PRIVS}, "izzzz", Blocks::kNever},
    {{SYS_prctl, PR_GET_KEEPCAPS}, "i", Blocks::kNever},
    {{SYS_prctl, PR_SET_KEEPCAPS}, "iz", Blocks::kNever},
    {{SYS_prctl, PR_GET_SECUREBITS}, "i", Blocks::kNever},
    {{SYS_prctl, PR_SET_SECUREBITS}, "ix", Blocks::kNever},
    {{SYS_prctl, PR_CAPBSET_READ}, "iz", Blocks::kNever},
    {{SYS_prctl, PR_CAPBSET_DROP}, "iz", Blocks::kNever},
    {{SYS_prctl, PR_CAP_AMBIENT}, "izzzz", Blocks::kNever},
    {{SYS_prctl, PR_GET_SPECULATION_CTRL}, "izzzz", Blocks::kNever},
    {{SYS_prctl, PR_SET_SPECULATION_CTRL}, "izzzz", Blocks::kNever},

    {{SYS_prctl, PR_GET_TIMERSLACK}, "i", Blocks::kNever},
    {{SYS_prctl, PR_SET_TIMERSLACK}, "iz", Blocks::kNever},
    {{SYS_prctl, PR_GET_TIMING}, "i", Blocks::kNever},
    {{SYS_prctl, PR_SET_TIMING}, "iz", Blocks::kNever},
    {{SYS_prctl, PR_GET_THP_DISABLE}, "izzzz", Blocks::kNever},
    {{SYS_prctl, PR_SET_THP_DISABLE}, "izzzz", Blocks::kNever},
    {{SYS_prctl, PR_GET_IO_FLUSHER}, "izzzz", Blocks::kNever},
    {{SYS_prctl, PR_SET_IO_FLUSHER}, "izzzz", Blocks::kNever},
    {{SYS_prctl, PR_MCE_KILL_GET}, "izzzz", Blocks::kNever},
    {{SYS_prctl, PR_MCE_KILL}, "izzzz", Blocks::kNever},
    {{SYS_prctl, PR_TASK_PERF_EVENTS_DISABLE}, "i", Blocks::kNever},
    {{SYS_prctl, PR_TASK_PERF_EVENTS_ENABLE}, "i", Blocks::kNever},

    {{SYS_prctl, kAnnounceSlot}, "iil", Blocks::kNever, {}, Handling::kHashSlot},

    // These would come between the guest and the supervisor's traps.
    refused({SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH}, "izpzp", EINVAL),
    refused({SYS_prctl, PR_GET_TSC}, "ip", EINVAL),
    refused({SYS_prctl, PR_SET_TSC}, "iz", EINVAL),
    // This moves the break, and the next forbids the patching of code.
    refused({SYS_prctl, PR_SET_MM}, "izpzz", EINVAL),
    refused({SYS_prctl, kSetMdwe}, "ixzzz", EINVAL),
};

}  // namespace drec::rows
