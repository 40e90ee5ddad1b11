// Reading and writing through descriptors.
#pragma once

#include "syscalls/notation.h"

namespace drec::rows {

inline constexpr Row kTransferRows[] = {
    Row{SYS_read, "isz", Blocks::kUntilReadable, {writes(Arg{1}, counted_by_result(Arg{2}))}}.with(
        partial_bytes()),
    Row{SYS_pread64, "iszl", Blocks::kUntilReadable, {writes(Arg{1}, counted_by_result(Arg{2}))}}
        .with(partial_bytes()),
    // The count is declared long, but cut to 32 bits on its way. The argument after the offset is
    // the offset's upper half, which 64-bit kernels ignore.
    Row{SYS_readv, "ipu", Blocks::kUntilReadable, {fills_iovecs(Arg{1}, Arg{2})}}.with(
        partial_bytes()),
    Row{SYS_preadv, "ipul", Blocks::kUntilReadable, {fills_iovecs(Arg{1}, Arg{2})}}.with(
        partial_bytes()),
    Row{SYS_preadv2, "ipullx", Blocks::kUntilReadable, {fills_iovecs(Arg{1}, Arg{2})}}.with(
        partial_bytes()),

    Row{SYS_write, "isz", Blocks::kUntilWritable, {sends(Arg{1}, Arg{2})}, Handling::kWrite}.with(
        partial_bytes()),
    Row{SYS_writev, "ipu", Blocks::kUntilWritable, {sends_iovecs(Arg{1}, Arg{2})}, Handling::kWrite}
        .with(partial_bytes()),
    Row{SYS_pwrite64, "iszl", Blocks::kUntilWritable, {sends(Arg{1}, Arg{2})}, Handling::kWriteAt}
        .with(partial_bytes()),
    Row{SYS_pwritev,
        "ipul",
        Blocks::kUntilWritable,
        {sends_iovecs(Arg{1}, Arg{2})},
        Handling::kWriteAt}
        .with(partial_bytes()),
    Row{SYS_pwritev2,
        "ipullx",
        Blocks::kUntilWritable,
        {sends_iovecs(Arg{1}, Arg{2})},
        Handling::kWriteAt}
        .with(partial_bytes()),

    Row{SYS_sendfile,
        "iipz",
        Blocks::kMaybe,
        {updates<long>(Arg{2}, When::kAlways)},
        Handling::kTransferToFirst}
        .with(partial_splice(Arg{3})),
    {SYS_tee, "iizx", Blocks::kMaybe, {}, Handling::kTransferToSecond},
    Row{SYS_splice,
        "ipipzx",
        Blocks::kMaybe,
        {updates<long>(Arg{1}), updates<long>(Arg{3})},
        Handling::kTransferToThird}
        .with(partial_splice(Arg{4}, Arg{5})),
    Row{SYS_copy_file_range,
        "ipipzx",
        Blocks::kNever,
        {updates<long>(Arg{1}, When::kPositive), updates<long>(Arg{3}, When::kPositive)},
        Handling::kTransferToThird}
        .with(partial_splice(Arg{4})),
    {SYS_vmsplice,
     "ipux",
     Blocks::kMaybe,
     {also_written(sends_iovecs(Arg{1}, Arg{2}))},
     Handling::kVmsplice},

    // The kernel completes these at any time, with no event at which to log what it wrote.
    refused(SYS_io_setup, "up"),
    refused(SYS_io_destroy, "p"),
    refused(SYS_io_submit, "plp"),
    refused(SYS_io_cancel, "ppp"),
    refused(SYS_io_getevents, "pllpp"),
    refused(SYS_io_pgetevents, "pllppp"),
    refused(SYS_io_uring_setup, "up"),
    refused(SYS_io_uring_enter, "iuuxpz"),
    refused(SYS_io_uring_register, "iupu"),
};

}  // namespace drec::rows
