// Clocks, sleeps and timers.
#pragma once

#include "syscalls/notation.h"
#include "syscalls/x86_64/kernel_types.h"

namespace drec::rows {

inline constexpr int kAbsoluteTime = 1;  // TIMER_ABSTIME, with which no time left is stored.

inline constexpr Row kTimeRows[] = {
    {SYS_clock_gettime, "ip", Blocks::kNever, {writes<KernelTimespec>(Arg{1})}},
    {SYS_clock_getres, "ip", Blocks::kNever, {writes<KernelTimespec>(Arg{1})}},
    {SYS_gettimeofday,
     "pp",
     Blocks::kNever,
     {writes<KernelTimeval>(Arg{0}), writes<KernelTimezone>(Arg{1})}},
    {SYS_time, "p", Blocks::kNever, {writes<long>(Arg{0})}},
    {SYS_times, "p", Blocks::kNever, {writes<KernelTms>(Arg{0})}},
    {SYS_clock_settime, "ip", Blocks::kNever, {reads<KernelTimespec>(Arg{1})}},
    {SYS_settimeofday,
     "pp",
     Blocks::kNever,
     {reads<KernelTimeval>(Arg{0}), reads<KernelTimezone>(Arg{1})}},
    {SYS_adjtimex, "p", Blocks::kNever, {updates<KernelTimex>(Arg{0}, When::kAlways)}},
    {SYS_clock_adjtime, "ip", Blocks::kNever, {updates<KernelTimex>(Arg{1})}},

    // A sleep that the kernel interrupts and restarts by itself succeeds, and has written too.
    {SYS_nanosleep,
     "pp",
     Blocks::kAlways,
     {reads<KernelTimespec>(Arg{0}), writes<KernelTimespec>(Arg{1}, When::kSuccessOrInterrupted)}},
    Row{SYS_clock_nanosleep,
        "ixpp",
        Blocks::kAlways,
        {reads<KernelTimespec>(Arg{2}),
         writes<KernelTimespec>(Arg{3}, When::kSuccessOrInterrupted)}}
        .unless_listed(by_int(Arg{1}, kAbsoluteTime)),
    {{SYS_clock_nanosleep, kAbsoluteTime}, "ixp", Blocks::kAlways, {reads<KernelTimespec>(Arg{2})}},

    {SYS_alarm, "u", Blocks::kNever},
    {SYS_getitimer, "ip", Blocks::kNever, {writes<KernelItimerval>(Arg{1})}},
    {SYS_setitimer,
     "ipp",
     Blocks::kNever,
     {reads<KernelItimerval>(Arg{1}), writes<KernelItimerval>(Arg{2})}},

    // The id is stored before the clock has had its say.
    {SYS_timer_create,
     "ipp",
     Blocks::kNever,
     {reads<KernelSigevent>(Arg{1}), writes<int>(Arg{2}, When::kAlways)}},
    {SYS_timer_settime,
     "ixpp",
     Blocks::kNever,
     {reads<KernelItimerspec>(Arg{2}), writes<KernelItimerspec>(Arg{3})}},
    {SYS_timer_gettime, "ip", Blocks::kNever, {writes<KernelItimerspec>(Arg{1})}},
    {SYS_timer_getoverrun, "i", Blocks::kNever},
    {SYS_timer_delete, "i", Blocks::kNever},

    {SYS_timerfd_create, "ix", Blocks::kNever},
    {SYS_timerfd_settime,
     "ixpp",
     Blocks::kNever,
     {reads<KernelItimerspec>(Arg{2}), writes<KernelItimerspec>(Arg{3})}},
    {SYS_timerfd_gettime, "ip", Blocks::kNever, {writes<KernelItimerspec>(Arg{1})}},
};

}  // namespace drec::rows
