// Names in the file system.
#pragma once

#include "syscalls/notation.h"

namespace drec::rows {

inline constexpr Row kFileRows[] = {
    {SYS_getcwd, "sz", Blocks::kNever, {writes(Arg{0}, counted_by_result(Arg{1}))}},
    {SYS_chdir, "s", Blocks::kNever, {reads_text(Arg{0})}},
    {SYS_fchdir, "i", Blocks::kNever},
    {SYS_umask, "o", Blocks::kNever},

    {SYS_mkdir, "so", Blocks::kNever, {reads_text(Arg{0})}},
    {SYS_mkdirat, "aso", Blocks::kNever, {reads_text(Arg{1})}},
    {SYS_mknod, "sox", Blocks::kNever, {reads_text(Arg{0})}},
    {SYS_mknodat, "asox", Blocks::kNever, {reads_text(Arg{1})}},
    {SYS_link, "ss", Blocks::kNever, {reads_text(Arg{0}), reads_text(Arg{1})}},
    {SYS_linkat, "asasx", Blocks::kNever, {reads_text(Arg{1}), reads_text(Arg{3})}},
    {SYS_symlink, "ss", Blocks::kNever, {reads_text(Arg{0}), reads_text(Arg{1})}},
    {SYS_symlinkat, "sas", Blocks::kNever, {reads_text(Arg{0}), reads_text(Arg{2})}},
    {SYS_readlink,
     "ssi",
     Blocks::kNever,
     {reads_text(Arg{0}), writes(Arg{1}, counted_by_result(Arg{2}))}},
    {SYS_readlinkat,
     "assi",
     Blocks::kNever,
     {reads_text(Arg{1}), writes(Arg{2}, counted_by_result(Arg{3}))}},

    {SYS_rename, "ss", Blocks::kNever, {reads_text(Arg{0}), reads_text(Arg{1})}},
    {SYS_renameat, "asas", Blocks::kNever, {reads_text(Arg{1}), reads_text(Arg{3})}},
    {SYS_renameat2, "asasx", Blocks::kNever, {reads_text(Arg{1}), reads_text(Arg{3})}},
    {SYS_rmdir, "s", Blocks::kNever, {reads_text(Arg{0})}},
    {SYS_unlink, "s", Blocks::kNever, {reads_text(Arg{0})}},
    {SYS_unlinkat, "asx", Blocks::kNever, {reads_text(Arg{1})}},
    // It waits for the holder of a lease.
    {SYS_truncate, "sl", Blocks::kRarely, {reads_text(Arg{0})}, Handling::kTruncatePath},
};

}  // namespace drec::rows
