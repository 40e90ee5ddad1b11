// The ids and privileges of a task.
#pragma once

#include "syscalls/notation.h"
#include "syscalls/x86_64/kernel_types.h"
#include "syscalls/x86_64/newer_numbers.h"

namespace drec::rows {

inline constexpr std::uint32_t kMaxGroups = 65536;
inline constexpr Extent kCapabilities =
    scaled(Scale::kCapabilityVersion, array_of<KernelCapData>(Field{Arg{0}}, Width::kUnsigned));

inline constexpr Row kIdentityRows[] = {
    {SYS_getpid, "", Blocks::kNever},
    {SYS_gettid, "", Blocks::kNever},
    {SYS_getppid, "", Blocks::kNever},
    {SYS_getpgrp, "", Blocks::kNever},
    {SYS_getpgid, "i", Blocks::kNever},
    {SYS_setpgid, "ii", Blocks::kNever},
    {SYS_getsid, "i", Blocks::kNever},
    {SYS_setsid, "", Blocks::kNever},

    {SYS_getuid, "", Blocks::kNever},
    {SYS_getgid, "", Blocks::kNever},
    {SYS_geteuid, "", Blocks::kNever},
    {SYS_getegid, "", Blocks::kNever},
    {SYS_getresuid,
     "ppp",
     Blocks::kNever,
     {writes<int>(Arg{0}), writes<int>(Arg{1}), writes<int>(Arg{2})}},
    {SYS_getresgid,
     "ppp",
     Blocks::kNever,
     {writes<int>(Arg{0}), writes<int>(Arg{1}), writes<int>(Arg{2})}},
    {SYS_setuid, "i", Blocks::kNever},
    {SYS_setgid, "i", Blocks::kNever},
    {SYS_setreuid, "ii", Blocks::kNever},
    {SYS_setregid, "ii", Blocks::kNever},
    {SYS_setresuid, "iii", Blocks::kNever},
    {SYS_setresgid, "iii", Blocks::kNever},
    {SYS_setfsuid, "i", Blocks::kNever},
    {SYS_setfsgid, "i", Blocks::kNever},
    {SYS_getgroups,
     "ip",
     Blocks::kNever,
     {writes(Arg{1}, counted_by_result(array_of<int>(Arg{0}, kMaxGroups)))}},
    {SYS_setgroups, "ip", Blocks::kNever, {reads(Arg{1}, array_of<int>(Arg{0}, kMaxGroups))}},

    // An unknown version is replaced by the kernel's own. capget without data then succeeds.
    {SYS_capget,
     "pp",
     Blocks::kNever,
     {reads<KernelCapHeader>(Arg{0}), writes<int>(Arg{0}, When::kAlways),
      writes(Arg{1}, kCapabilities)}},
    {SYS_capset,
     "pp",
     Blocks::kNever,
     {reads<KernelCapHeader>(Arg{0}), writes<int>(Arg{0}, When::kFailure),
      reads(Arg{1}, kCapabilities)}},

    {SYS_landlock_create_ruleset,
     "pzx",
     Blocks::kNever,
     {reads(Arg{0}, bytes(Arg{1}, kMaxGrownStruct))}},
    // Rules differ in size by their type; each begins with the access that it allows.
    {SYS_landlock_add_rule, "iipx", Blocks::kNever, {reads<long>(Arg{2})}},
    {SYS_landlock_restrict_self, "ix", Blocks::kNever},
    // Their callers fall back to /proc/self/attr.
    refused(kSysLsmGetSelfAttr, "uppx"),
    refused(kSysLsmSetSelfAttr, "upux"),
    refused(kSysLsmListModules, "ppx"),
};

}  // namespace drec::rows
