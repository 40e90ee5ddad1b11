// Mounts, swap and quotas.
#pragma once

#include "syscalls/notation.h"
#include "syscalls/x86_64/newer_numbers.h"

namespace drec::rows {

// The commands of fsconfig that have a value in memory.
inline constexpr int kSetString = 1;
inline constexpr int kSetBinary = 2;
inline constexpr int kSetPath = 3;
inline constexpr int kSetPathOrEmpty = 4;

inline constexpr Operand kReadsMountAttr = reads(Arg{3}, bytes(Arg{4}, kMaxGrownStruct));

constexpr Row configures_by_text(int command) {
  return {Key(SYS_fsconfig, command),
          "iissi",
          Blocks::kNever,
          {reads_text(Arg{2}), reads_text(Arg{3})}};
}

// Those that may block can wait for a file system that a task serves.
inline constexpr Row kMountRows[] = {
    {SYS_mount,
     "sssxs",
     Blocks::kMaybe,
     {reads_text(Arg{0}), reads_text(Arg{1}), reads_text(Arg{2}), reads_text(Arg{4})}},
    {SYS_umount2, "sx", Blocks::kMaybe, {reads_text(Arg{0})}},
    {SYS_chroot, "s", Blocks::kNever, {reads_text(Arg{0})}},
    {kSysFchroot, "ix", Blocks::kNever},
    {SYS_pivot_root, "ss", Blocks::kNever, {reads_text(Arg{0}), reads_text(Arg{1})}},
    {SYS_swapon, "sx", Blocks::kNever, {reads_text(Arg{0})}},
    {SYS_swapoff, "s", Blocks::kNever, {reads_text(Arg{0})}},

    {SYS_fsopen, "sx", Blocks::kNever, {reads_text(Arg{0})}},
    {SYS_fspick, "asx", Blocks::kNever, {reads_text(Arg{1})}},
    {SYS_fsmount, "ixx", Blocks::kNever},
    Row{SYS_fsconfig, "iispi", Blocks::kMaybe, {reads_text(Arg{2})}}.unless_listed(by_int(Arg{1})),
    configures_by_text(kSetString),
    configures_by_text(kSetPath),
    configures_by_text(kSetPathOrEmpty),
    {{SYS_fsconfig, kSetBinary},
     "iispi",
     Blocks::kNever,
     {reads_text(Arg{2}), reads(Arg{3}, bytes(Arg{4}, 1 << 20))}},
    {SYS_open_tree, "asx", Blocks::kNever, {reads_text(Arg{1})}},
    {kSysOpenTreeAttr, "asxpz", Blocks::kNever, {reads_text(Arg{1}), kReadsMountAttr}},
    {SYS_mount_setattr, "asxpz", Blocks::kNever, {reads_text(Arg{1}), kReadsMountAttr}},
    {SYS_move_mount, "asasx", Blocks::kNever, {reads_text(Arg{1}), reads_text(Arg{3})}},

    // libmount probes for these, and falls back to /proc.
    refused_quietly(kSysStatmount, "ppzx"),
    refused_quietly(kSysListmount, "ppzx"),
    // Many kernels lack these.
    refused(kSysListns, "ppzx"),
    refused(SYS_quotactl, "xpip"),
    refused(SYS_quotactl_fd, "ixip"),
};

}  // namespace drec::rows
