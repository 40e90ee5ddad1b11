// Making and closing descriptors, and working on their files.
#pragma once

#include "syscalls/notation.h"
#include "syscalls/x86_64/kernel_types.h"
#include "syscalls/x86_64/newer_numbers.h"

namespace drec::rows {

inline constexpr Row kDescriptorRows[] = {
    // Opening a FIFO waits for its other end.
    {SYS_open, "sxo", Blocks::kRarely, {reads_text(Arg{0})}, Handling::kOpen},
    {SYS_openat, "asxo", Blocks::kRarely, {reads_text(Arg{1})}, Handling::kOpenAt},
    {SYS_creat, "so", Blocks::kRarely, {reads_text(Arg{0})}, Handling::kTruncatePath},
    {SYS_openat2,
     "aspz",
     Blocks::kRarely,
     {reads_text(Arg{1}), reads(Arg{2}, bytes(Arg{3}, kMaxGrownStruct))},
     Handling::kTruncatePath},
    // It could truncate a mapped file, with no path to tell which.
    refused(SYS_open_by_handle_at, "apx"),

    // A socket may linger.
    {SYS_close, "i", Blocks::kRarely, {}, Handling::kClose},
    Row{SYS_close_range, "uux", Blocks::kRarely, {}, Handling::kUnshare}.unless_listed(
        by_int(Arg{2})),
    {{SYS_close_range, 0}, "uux", Blocks::kRarely, {}, Handling::kCloseRange},
    {SYS_dup, "i", Blocks::kNever, {}, Handling::kDuplicate},
    {SYS_dup2, "ii", Blocks::kRarely, {}, Handling::kDuplicate},
    {SYS_dup3, "iix", Blocks::kRarely, {}, Handling::kDuplicate},

    {SYS_pipe, "p", Blocks::kNever, {writes<int[2]>(Arg{0})}},
    {SYS_pipe2, "px", Blocks::kNever, {writes<int[2]>(Arg{0})}},
    {SYS_eventfd, "u", Blocks::kNever},
    {SYS_eventfd2, "ux", Blocks::kNever},
    {SYS_memfd_create, "sx", Blocks::kNever, {reads_text(Arg{0})}},
    {SYS_inotify_init, "", Blocks::kNever},
    {SYS_inotify_init1, "x", Blocks::kNever},
    {SYS_inotify_add_watch, "isx", Blocks::kNever, {reads_text(Arg{1})}},
    {SYS_inotify_rm_watch, "ii", Blocks::kNever},
    {SYS_fanotify_init, "xx", Blocks::kNever},
    {SYS_fanotify_mark, "ixpas", Blocks::kNever, {reads_text(Arg{4})}},

    {SYS_lseek, "ili", Blocks::kNever},
    {SYS_flock, "ix", Blocks::kMaybe},
    {SYS_ftruncate, "il", Blocks::kNever, {}, Handling::kChangeFile},
    {SYS_fallocate, "ixll", Blocks::kNever, {}, Handling::kChangeFile},
    {SYS_getdents, "ipu", Blocks::kNever, {writes(Arg{1}, counted_by_result(Arg{2}))}},
    {SYS_getdents64, "ipu", Blocks::kNever, {writes(Arg{1}, counted_by_result(Arg{2}))}},

    {SYS_fsync, "i", Blocks::kNever},
    {SYS_fdatasync, "i", Blocks::kNever},
    {SYS_sync, "", Blocks::kNever},
    {SYS_syncfs, "i", Blocks::kNever},
    {SYS_sync_file_range, "illx", Blocks::kNever},
    {SYS_readahead, "ilz", Blocks::kNever},
    {SYS_fadvise64, "illi", Blocks::kNever},
    {kSysCachestat,
     "ippx",
     Blocks::kNever,
     {reads<KernelCachestatRange>(Arg{1}), writes<KernelCachestat>(Arg{2})}},
};

}  // namespace drec::rows
