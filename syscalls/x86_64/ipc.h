// System V IPC, and POSIX message queues.
#pragma once

#include <linux/msg.h>
#include <linux/sem.h>
#include <linux/shm.h>

#include "syscalls/notation.h"
#include "syscalls/x86_64/kernel_types.h"

namespace drec::rows {

inline constexpr std::uint32_t kMaxQueuedMessage = 16 << 20;
inline constexpr Operand kReadsSembufs = reads(Arg{1}, array_of<KernelSembuf>(Arg{2}, 65536));

template <typename T>
constexpr Row control_writes(Key key) {
  if (key.number == SYS_semctl) return {key, "iiip", Blocks::kNever, {writes<T>(Arg{3})}};
  return {key, "iip", Blocks::kNever, {writes<T>(Arg{2})}};
}

inline constexpr Row kIpcRows[] = {
    {SYS_shmget, "xzo", Blocks::kNever},
    {SYS_shmat, "ipx", Blocks::kNever, {}, Handling::kShmat},
    {SYS_shmdt, "p", Blocks::kNever, {}, Handling::kShmdt},
    refused(SYS_shmctl, "iip", EINVAL).unless_listed(by_int(Arg{1})),
    {{SYS_shmctl, IPC_RMID}, "ii", Blocks::kNever},
    {{SYS_shmctl, SHM_LOCK}, "ii", Blocks::kNever},
    {{SYS_shmctl, SHM_UNLOCK}, "ii", Blocks::kNever},
    {{SYS_shmctl, IPC_SET}, "iip", Blocks::kNever, {reads<KernelShmidDs>(Arg{2})}},
    control_writes<KernelShmidDs>({SYS_shmctl, IPC_STAT}),
    control_writes<KernelShmidDs>({SYS_shmctl, SHM_STAT}),
    control_writes<KernelShmidDs>({SYS_shmctl, SHM_STAT_ANY}),
    control_writes<KernelShmLimits>({SYS_shmctl, IPC_INFO}),
    control_writes<KernelShmUsage>({SYS_shmctl, SHM_INFO}),

    {SYS_semget, "xio", Blocks::kNever},
    {SYS_semop, "ipu", Blocks::kMaybe, {kReadsSembufs}},
    Row{SYS_semtimedop, "ipup", Blocks::kMaybe, {kReadsSembufs, reads<KernelTimespec>(Arg{3})}}
        .with(timeout_at(Arg{3})),
    refused(SYS_semctl, "iiip", EINVAL).unless_listed(by_int(Arg{2})),
    {{SYS_semctl, IPC_RMID}, "iii", Blocks::kNever},
    {{SYS_semctl, GETPID}, "iii", Blocks::kNever},
    {{SYS_semctl, GETVAL}, "iii", Blocks::kNever},
    {{SYS_semctl, GETNCNT}, "iii", Blocks::kNever},
    {{SYS_semctl, GETZCNT}, "iii", Blocks::kNever},
    {{SYS_semctl, SETVAL}, "iiii", Blocks::kNever},
    // Only the kernel knows the size of the set, and so of these two arrays.
    {{SYS_semctl, GETALL}, "iiip", Blocks::kNever, {}, Handling::kOpaque},
    {{SYS_semctl, SETALL}, "iiip", Blocks::kNever, {reads<short>(Arg{3})}},
    {{SYS_semctl, IPC_SET}, "iiip", Blocks::kNever, {reads<KernelSemidDs>(Arg{3})}},
    control_writes<KernelSemidDs>({SYS_semctl, IPC_STAT}),
    control_writes<KernelSemidDs>({SYS_semctl, SEM_STAT}),
    control_writes<KernelSemidDs>({SYS_semctl, SEM_STAT_ANY}),
    control_writes<KernelSeminfo>({SYS_semctl, IPC_INFO}),
    control_writes<KernelSeminfo>({SYS_semctl, SEM_INFO}),

    // The size of a message does not count the long before it, which is its type.
    {SYS_msgget, "xo", Blocks::kNever},
    {SYS_msgsnd,
     "ipzx",
     Blocks::kMaybe,
     {reads(Arg{1}, after<long>(bytes(Arg{2}, kMaxQueuedMessage)))}},
    {SYS_msgrcv, "ipzlx", Blocks::kMaybe, {writes(Arg{1}, after<long>(counted_by_result(Arg{2})))}},
    refused(SYS_msgctl, "iip", EINVAL).unless_listed(by_int(Arg{1})),
    {{SYS_msgctl, IPC_RMID}, "ii", Blocks::kNever},
    {{SYS_msgctl, IPC_SET}, "iip", Blocks::kNever, {reads<KernelMsqidDs>(Arg{2})}},
    control_writes<KernelMsqidDs>({SYS_msgctl, IPC_STAT}),
    control_writes<KernelMsqidDs>({SYS_msgctl, MSG_STAT}),
    control_writes<KernelMsqidDs>({SYS_msgctl, MSG_STAT_ANY}),
    control_writes<KernelMsginfo>({SYS_msgctl, IPC_INFO}),
    control_writes<KernelMsginfo>({SYS_msgctl, MSG_INFO}),

    {SYS_mq_open, "sxop", Blocks::kNever, {reads_text(Arg{0}), reads<KernelMqAttr>(Arg{3})}},
    {SYS_mq_unlink, "s", Blocks::kNever, {reads_text(Arg{0})}},
    {SYS_mq_timedsend,
     "iszup",
     Blocks::kMaybe,
     {reads(Arg{1}, bytes(Arg{2}, kMaxQueuedMessage)), reads<KernelTimespec>(Arg{4})}},
    {SYS_mq_timedreceive,
     "iszpp",
     Blocks::kMaybe,
     {writes(Arg{1}, counted_by_result(Arg{2})), writes<int>(Arg{3}),
      reads<KernelTimespec>(Arg{4})}},
    {SYS_mq_notify, "ip", Blocks::kMaybe, {reads<KernelSigevent>(Arg{1})}},
    {SYS_mq_getsetattr,
     "ipp",
     Blocks::kNever,
     {reads<KernelMqAttr>(Arg{1}), writes<KernelMqAttr>(Arg{2})}},
};

}  // namespace drec::rows
