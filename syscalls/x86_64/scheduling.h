// Where and when tasks run.
#pragma once

#include "syscalls/notation.h"
#include "syscalls/x86_64/kernel_types.h"

namespace drec::rows {

inline constexpr std::uint32_t kMaxCpuMask = 8192 / 8;

// Its first field is its size, or 0 for that of the first version. E2BIG replaces the size.
inline constexpr Extent kSchedAttr =
    array_of<char>(Field{Arg{1}}, Width::kUnsigned, kMaxGrownStruct);

inline constexpr Row kSchedulingRows[] = {
    // Its caller is waiting for another task.
    {SYS_sched_yield, "", Blocks::kAlways},
    {SYS_getcpu, "pp", Blocks::kNever, {writes<int>(Arg{0}), writes<int>(Arg{1})}},
    {SYS_sched_getaffinity,
     "iup",
     Blocks::kNever,
     {writes(Arg{2}, counted_by_result(bytes(Arg{1}, kMaxCpuMask)))},
     Handling::kAffinity},
    {SYS_sched_setaffinity,
     "iup",
     Blocks::kNever,
     {reads(Arg{2}, bytes(Arg{1}, kMaxCpuMask))},
     Handling::kAffinity},

    {SYS_getpriority, "ii", Blocks::kNever},
    {SYS_setpriority, "iii", Blocks::kNever},
    {SYS_ioprio_get, "ii", Blocks::kNever},
    {SYS_ioprio_set, "iix", Blocks::kNever},
    {SYS_sched_getparam, "ip", Blocks::kNever, {writes<int>(Arg{1})}},
    {SYS_sched_setparam, "ip", Blocks::kNever, {reads<int>(Arg{1})}},
    {SYS_sched_getscheduler, "i", Blocks::kNever},
    {SYS_sched_setscheduler, "iip", Blocks::kNever, {reads<int>(Arg{2})}},
    {SYS_sched_get_priority_max, "i", Blocks::kNever},
    {SYS_sched_get_priority_min, "i", Blocks::kNever},
    {SYS_sched_rr_get_interval, "ip", Blocks::kNever, {writes<KernelTimespec>(Arg{1})}},
    {SYS_sched_getattr, "ipux", Blocks::kNever, {writes(Arg{1}, bytes(Arg{2}, kMaxGrownStruct))}},
    {SYS_sched_setattr,
     "ipx",
     Blocks::kNever,
     {reads<KernelFirstSchedAttr>(Arg{1}), reads(Arg{1}, kSchedAttr),
      writes<int>(Arg{1}, When::kFailure)}},
};

}  // namespace drec::rows
