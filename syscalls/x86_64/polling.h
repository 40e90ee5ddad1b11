// Waiting for descriptors.
#pragma once

#include "syscalls/buffers.h"
#include "syscalls/notation.h"
#include "syscalls/x86_64/kernel_types.h"

namespace drec::rows {

inline constexpr int kEpollDelete = 2;  // EPOLL_CTL_DEL, which ignores its event.

// An interrupted poll still clears each revents.
inline constexpr Operand kUpdatesPollfds =
    updates(Arg{0}, array_of<KernelPollfd>(Arg{1}, kMaxDescriptors), When::kSuccessOrInterrupted);
inline constexpr Operand kWritesEvents =
    writes(Arg{1}, counted_by_result(array_of<KernelEpollEvent>(Arg{2})));

constexpr Operand updates_set(Arg at) {
  return updates(at, scaled(Scale::kDescriptorBits, array_of<long>(Arg{0})));
}

// select's timeval has the same size.
constexpr Operand updates_timeout(Arg at) {
  return also_written(reads(at, one<KernelTimespec>(), Shape::kTimeout), When::kAlways);
}

inline constexpr Row kPollingRows[] = {
    {SYS_poll, "pui", Blocks::kMaybe, {kUpdatesPollfds}},
    Row{SYS_ppoll,
        "puppz",
        Blocks::kMaybe,
        {kUpdatesPollfds, updates_timeout(Arg{2}), reads<KernelSigset>(Arg{3})}}
        .with(updated_timeout_at(Arg{2}))
        .with(mask_at(Arg{3})),
    {SYS_select,
     "ipppp",
     Blocks::kMaybe,
     {updates_set(Arg{1}), updates_set(Arg{2}), updates_set(Arg{3}), updates_timeout(Arg{4})}},
    // Its last argument points to the address and the size of the mask.
    Row{SYS_pselect6,
        "ippppp",
        Blocks::kMaybe,
        {updates_set(Arg{1}), updates_set(Arg{2}), updates_set(Arg{3}), updates_timeout(Arg{4}),
         reads<long[2]>(Arg{5}), reads<KernelSigset>(Field{Arg{5}})}}
        .with(updated_timeout_at(Arg{4}))
        .with(mask_at(Field{Arg{5}})),

    {SYS_epoll_create, "i", Blocks::kNever},
    {SYS_epoll_create1, "x", Blocks::kNever},
    Row{SYS_epoll_ctl, "iiip", Blocks::kNever, {reads<KernelEpollEvent>(Arg{3})}}.unless_listed(
        by_int(Arg{1})),
    {{SYS_epoll_ctl, kEpollDelete}, "iii", Blocks::kNever},
    Row{SYS_epoll_wait, "ipii", Blocks::kUntilReadable, {kWritesEvents}}.with(
        timeout_in_milliseconds(Arg{3})),
    Row{SYS_epoll_pwait,
        "ipiipz",
        Blocks::kUntilReadable,
        {kWritesEvents, reads<KernelSigset>(Arg{4})}}
        .with(timeout_in_milliseconds(Arg{3}))
        .with(mask_at(Arg{4})),
    Row{SYS_epoll_pwait2,
        "ipippz",
        Blocks::kUntilReadable,
        {kWritesEvents, reads<KernelTimespec>(Arg{3}), reads<KernelSigset>(Arg{4})}}
        .with(timeout_at(Arg{3}))
        .with(mask_at(Arg{4})),
};

}  // namespace drec::rows
