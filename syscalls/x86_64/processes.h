// The lives of tasks, and what they do to one another.
#pragma once

#include <linux/kcmp.h>
#include <linux/sched.h>
#include <linux/seccomp.h>

#include "syscalls/notation.h"
#include "syscalls/pointer_lists.h"
#include "syscalls/x86_64/kernel_types.h"
#include "syscalls/x86_64/newer_numbers.h"

namespace drec::rows {

constexpr Operand reads_text_list(Arg at) { return reads(at, {}, Shape::kTextList); }

inline constexpr Operand kReadsRemoteIovecs =
    reads(Arg{3}, array_of<KernelIovec>(Arg{4}, kMaxIovecs));

// waitid stores the fields of a siginfo up to si_status, whatever its result.
using WaitidSiginfo = Sized<28>;

inline constexpr Row kProcessRows[] = {
    {SYS_fork, "", Blocks::kNever, {}, Handling::kNewTask},
    {SYS_vfork, "", Blocks::kAlways, {}, Handling::kNewTask},
    Row{SYS_clone,
        "xpppp",
        Blocks::kMaybe,
        {writes<int>(Arg{2}, When::kPositive)},
        Handling::kNewTask}
        .unless_listed(by_int(Arg{0}, CLONE_PARENT_SETTID | CLONE_PIDFD)),
    {{SYS_clone, 0}, "xpppp", Blocks::kMaybe, {}, Handling::kNewTask},
    // Containers refuse it too, so every libc falls back to clone.
    refused_quietly(SYS_clone3, "pz"),
    {SYS_execve,
     "spp",
     Blocks::kMaybe,
     {reads_text(Arg{0}), reads_text_list(Arg{1}), reads_text_list(Arg{2})},
     Handling::kExec},
    {SYS_execveat,
     "asppx",
     Blocks::kMaybe,
     {reads_text(Arg{1}), reads_text_list(Arg{2}), reads_text_list(Arg{3})},
     Handling::kExec},
    {SYS_exit, "i", Blocks::kNever, {}, Handling::kExit},
    {SYS_exit_group, "i", Blocks::kNever, {}, Handling::kExit},
    {SYS_wait4,
     "ipxp",
     Blocks::kMaybe,
     {writes<int>(Arg{1}, When::kPositive), writes<KernelRusage>(Arg{3}, When::kPositive)},
     Handling::kWait},
    {SYS_waitid,
     "iipxp",
     Blocks::kMaybe,
     {writes<WaitidSiginfo>(Arg{2}, When::kAlways), writes<KernelRusage>(Arg{4})}},

    {SYS_set_tid_address, "p", Blocks::kNever, {}, Handling::kClearTid},
    {SYS_set_robust_list, "pz", Blocks::kNever},
    {SYS_get_robust_list, "ipp", Blocks::kNever, {writes<long>(Arg{1}), writes<long>(Arg{2})}},
    // READ_IMPLIES_EXEC would make mappings executable unseen. The top bit is set only to ask.
    Row{SYS_personality, "x", Blocks::kNever}.unless_listed(by_int(Arg{0}, 0x8040'0000)),
    refused({SYS_personality, 0x40'0000}, "x", EINVAL),
    {SYS_unshare, "x", Blocks::kNever, {}, Handling::kUnshare},
    {SYS_setns, "ix", Blocks::kNever},

    {SYS_getrusage, "ip", Blocks::kNever, {writes<KernelRusage>(Arg{1})}},
    {SYS_getrlimit, "ip", Blocks::kNever, {writes<KernelRlimit>(Arg{1})}},
    {SYS_setrlimit, "ip", Blocks::kNever, {reads<KernelRlimit>(Arg{1})}, Handling::kSetLimit},
    Row{SYS_prlimit64,
        "iipp",
        Blocks::kNever,
        {reads<KernelRlimit>(Arg{2}), writes<KernelRlimit>(Arg{3})},
        Handling::kSetLimit}
        .unless_listed(by_long(Arg{2})),
    {{SYS_prlimit64, 0}, "iipp", Blocks::kNever, {writes<KernelRlimit>(Arg{3})}},

    {SYS_pidfd_open, "ix", Blocks::kNever},
    {SYS_pidfd_getfd, "iix", Blocks::kNever},
    Row{SYS_kcmp, "iiizz", Blocks::kNever}.unless_listed(by_int(Arg{2})),
    {{SYS_kcmp, KCMP_EPOLL_TFD}, "iiizp", Blocks::kNever, {reads<kcmp_epoll_slot>(Arg{4})}},
    {SYS_process_vm_readv,
     "ipupzx",
     Blocks::kNever,
     {fills_iovecs(Arg{1}, Arg{2}), kReadsRemoteIovecs}},
    {SYS_process_vm_writev,
     "ipupzx",
     Blocks::kNever,
     {sends_iovecs(Arg{1}, Arg{2}), kReadsRemoteIovecs},
     Handling::kWriteProcess},

    // A task has one tracer, and the supervisor is it. So that answers in the kernel's place.
    {SYS_ptrace, "lipp", Blocks::kNever, {}, Handling::kTrace},
    // Likewise, since the kernel would have a guest's filter judge drec's calls too.
    Row{SYS_seccomp, "uxp", Blocks::kNever, {}, Handling::kSeccomp}.unless_listed(by_int(Arg{0})),
    {{SYS_seccomp, SECCOMP_GET_ACTION_AVAIL}, "uxp", Blocks::kNever, {reads<int>(Arg{2})}},
    // The kernel rewrites the registered area whenever the task is preempted.
    refused_quietly(SYS_rseq, "puxx"),
    refused_quietly(kSysRseqSliceYield, ""),
};

}  // namespace drec::rows
