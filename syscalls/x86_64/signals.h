// Signals.
#pragma once

#include "syscalls/notation.h"
#include "syscalls/x86_64/kernel_types.h"

namespace drec::rows {

inline constexpr Row kSignalRows[] = {
    {SYS_rt_sigaction,
     "ippz",
     Blocks::kNever,
     {reads<KernelSigaction>(Arg{1}), writes<KernelSigaction>(Arg{2})},
     Handling::kSignalAction},
    {SYS_rt_sigprocmask,
     "ippz",
     Blocks::kNever,
     {reads<KernelSigset>(Arg{1}), writes<KernelSigset>(Arg{2})},
     Handling::kSignalMask},
    {SYS_rt_sigreturn, "", Blocks::kNever, {}, Handling::kSignalReturn},
    // It looks at the stack pointer, which in the runtime is not the guest's.
    {SYS_sigaltstack,
     "pp",
     Blocks::kNever,
     {reads<KernelStack>(Arg{0}), writes<KernelStack>(Arg{1})},
     Handling::kSupervised},
    {SYS_rt_sigpending,
     "pz",
     Blocks::kNever,
     {writes(Arg{0}, bytes(Arg{1}, sizeof(KernelSigset)))}},

    {SYS_pause, "", Blocks::kAlways},
    Row{SYS_rt_sigsuspend, "pz", Blocks::kAlways, {reads<KernelSigset>(Arg{0})}}.with(
        mask_at(Arg{0})),
    Row{SYS_rt_sigtimedwait,
        "pppz",
        Blocks::kMaybe,
        {reads<KernelSigset>(Arg{0}), writes<KernelSiginfo>(Arg{1}), reads<KernelTimespec>(Arg{2})},
        Handling::kSignalWait}
        .with(timeout_at(Arg{2})),
    {SYS_signalfd, "ipz", Blocks::kNever, {reads<KernelSigset>(Arg{1})}},
    {SYS_signalfd4, "ipzx", Blocks::kNever, {reads<KernelSigset>(Arg{1})}},

    {SYS_kill, "ii", Blocks::kNever},
    {SYS_tkill, "ii", Blocks::kNever},
    {SYS_tgkill, "iii", Blocks::kNever},
    {SYS_rt_sigqueueinfo, "iip", Blocks::kNever, {reads<KernelSiginfo>(Arg{2})}},
    {SYS_rt_tgsigqueueinfo, "iiip", Blocks::kNever, {reads<KernelSiginfo>(Arg{3})}},
    {SYS_pidfd_send_signal, "iipx", Blocks::kNever, {reads<KernelSiginfo>(Arg{2})}},

    // Only the kernel has a use for it. EINTR is its answer when there is nothing to resume.
    refused_quietly(SYS_restart_syscall, "", EINTR),
};

}  // namespace drec::rows
