// The requests of fcntl.
#pragma once

#include <linux/fcntl.h>

#include "syscalls/notation.h"
#include "syscalls/x86_64/kernel_types.h"

namespace drec::rows {

inline constexpr int kDupfdQuery = 1027;    // F_DUPFD_QUERY, Linux 6.10
inline constexpr int kCreatedQuery = 1028;  // F_CREATED_QUERY, Linux 6.12

inline constexpr Row kFcntlRows[] = {
    refused(SYS_fcntl, "iip", EINVAL).unless_listed(by_int(Arg{1})),

    {{SYS_fcntl, F_DUPFD}, "iii", Blocks::kNever, {}, Handling::kDuplicate},
    {{SYS_fcntl, F_DUPFD_CLOEXEC}, "iii", Blocks::kNever, {}, Handling::kDuplicate},
    {{SYS_fcntl, kDupfdQuery}, "iii", Blocks::kNever},
    {{SYS_fcntl, kCreatedQuery}, "ii", Blocks::kNever},
    {{SYS_fcntl, F_GETFD}, "ii", Blocks::kNever},
    {{SYS_fcntl, F_SETFD}, "iix", Blocks::kNever},
    {{SYS_fcntl, F_GETFL}, "ii", Blocks::kNever},
    {{SYS_fcntl, F_SETFL}, "iix", Blocks::kNever},

    {{SYS_fcntl, F_GETLK}, "iip", Blocks::kNever, {updates<KernelFlock>(Arg{2})}},
    {{SYS_fcntl, F_SETLK}, "iip", Blocks::kNever, {reads<KernelFlock>(Arg{2})}},
    {{SYS_fcntl, F_SETLKW}, "iip", Blocks::kMaybe, {reads<KernelFlock>(Arg{2})}},
    {{SYS_fcntl, F_OFD_GETLK}, "iip", Blocks::kNever, {updates<KernelFlock>(Arg{2})}},
    {{SYS_fcntl, F_OFD_SETLK}, "iip", Blocks::kNever, {reads<KernelFlock>(Arg{2})}},
    {{SYS_fcntl, F_OFD_SETLKW}, "iip", Blocks::kMaybe, {reads<KernelFlock>(Arg{2})}},
    {{SYS_fcntl, F_GETLEASE}, "ii", Blocks::kNever},
    {{SYS_fcntl, F_SETLEASE}, "iii", Blocks::kNever},

    {{SYS_fcntl, F_GETOWN}, "ii", Blocks::kNever},
    {{SYS_fcntl, F_SETOWN}, "iii", Blocks::kNever},
    {{SYS_fcntl, F_GETOWN_EX}, "iip", Blocks::kNever, {writes<f_owner_ex>(Arg{2})}},
    {{SYS_fcntl, F_SETOWN_EX}, "iip", Blocks::kNever, {reads<f_owner_ex>(Arg{2})}},
    {{SYS_fcntl, F_GETOWNER_UIDS}, "iip", Blocks::kNever, {writes<int[2]>(Arg{2})}},
    {{SYS_fcntl, F_GETSIG}, "ii", Blocks::kNever},
    {{SYS_fcntl, F_SETSIG}, "iii", Blocks::kNever},
    {{SYS_fcntl, F_NOTIFY}, "iix", Blocks::kNever},

    {{SYS_fcntl, F_GETPIPE_SZ}, "ii", Blocks::kNever},
    {{SYS_fcntl, F_SETPIPE_SZ}, "iii", Blocks::kNever},
    {{SYS_fcntl, F_GET_SEALS}, "ii", Blocks::kNever},
    {{SYS_fcntl, F_ADD_SEALS}, "iix", Blocks::kNever},
    {{SYS_fcntl, F_GET_RW_HINT}, "iip", Blocks::kNever, {writes<long>(Arg{2})}},
    {{SYS_fcntl, F_SET_RW_HINT}, "iip", Blocks::kNever, {reads<long>(Arg{2})}},
};

}  // namespace drec::rows
