// Sockets.
#pragma once

#include "syscalls/notation.h"
#include "syscalls/pointer_lists.h"
#include "syscalls/x86_64/kernel_types.h"

namespace drec::rows {

constexpr Operand reads_address(Arg at, Arg size) {
  return reads(at, bytes(size, kMaxSocketAddress));
}

constexpr Row returns_address(Key key, const char* signature, Blocks blocks) {
  return {key, signature, blocks, {writes(Arg{1}, counted_in_place(Arg{2})), updates<int>(Arg{2})}};
}

inline constexpr Operand kReadsMessage = reads(Arg{1}, {}, Shape::kMessage);
inline constexpr Operand kUpdatesMessages =
    also_written(reads(Arg{1}, array_of<KernelMmsghdr>(Arg{2}), Shape::kMessages));

inline constexpr Row kSocketRows[] = {
    {SYS_socket, "ixi", Blocks::kNever},
    {SYS_socketpair, "ixip", Blocks::kNever, {writes<int[2]>(Arg{3}, When::kAlways)}},
    {SYS_bind, "ipi", Blocks::kNever, {reads_address(Arg{1}, Arg{2})}},
    {SYS_connect, "ipi", Blocks::kMaybe, {reads_address(Arg{1}, Arg{2})}},
    {SYS_listen, "ii", Blocks::kNever},
    {SYS_shutdown, "ii", Blocks::kNever},
    returns_address(SYS_accept, "ipp", Blocks::kUntilReadable),
    returns_address(SYS_accept4, "ippx", Blocks::kUntilReadable),
    returns_address(SYS_getsockname, "ipp", Blocks::kNever),
    returns_address(SYS_getpeername, "ipp", Blocks::kNever),

    Row{SYS_sendto,
        "iszxpi",
        Blocks::kUntilWritable,
        {sends(Arg{1}, Arg{2}), reads_address(Arg{4}, Arg{5})},
        Handling::kWrite}
        .with(partial_bytes(Arg{3})),
    Row{SYS_sendmsg, "ipx", Blocks::kUntilWritable, {as_payload(kReadsMessage)}, Handling::kWrite}
        .with(partial_bytes(Arg{2})),
    Row{SYS_sendmmsg,
        "ipux",
        Blocks::kUntilWritable,
        {as_payload(kUpdatesMessages)},
        Handling::kWrite}
        .with(partial_messages(Arg{3})),

    Row{SYS_recvfrom,
        "iszxpp",
        Blocks::kUntilReadable,
        {writes(Arg{1}, counted_by_result(Arg{2})), writes(Arg{4}, counted_in_place(Arg{5})),
         updates<int>(Arg{5})}}
        .with(partial_bytes(Arg{3})),
    Row{SYS_recvmsg, "ipx", Blocks::kUntilReadable, {also_written(kReadsMessage)}}.with(
        partial_bytes(Arg{2})),
    Row{SYS_recvmmsg,
        "ipuxp",
        Blocks::kUntilReadable,
        {kUpdatesMessages, updates<KernelTimespec>(Arg{4}, When::kPositive)}}
        .with(partial_messages(Arg{3})),
};

}  // namespace drec::rows
