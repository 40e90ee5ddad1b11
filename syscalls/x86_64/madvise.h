// The kinds of advice. Those that are absent, such as MADV_HWPOISON, make accesses fault.
#pragma once

#include <linux/mman.h>

#include "syscalls/notation.h"

namespace drec::rows {

inline constexpr int kDontNeedLocked = 24;  // MADV_DONTNEED_LOCKED, Linux 5.18
inline constexpr int kCollapse = 25;        // MADV_COLLAPSE, Linux 6.1
inline constexpr int kGuardInstall = 102;   // MADV_GUARD_INSTALL, Linux 6.13

constexpr Row advice(int value) {
  return {Key(SYS_madvise, value), "pzi", Blocks::kNever, {}, Handling::kMadvise};
}

inline constexpr Row kMadviseRows[] = {
    refused(SYS_madvise, "pzi", EINVAL).unless_listed(by_int(Arg{2})),
    // glibc tries it for the stack of a thread, and falls back to mprotect.
    refused_quietly({SYS_madvise, kGuardInstall}, "pzi", EINVAL),

    advice(MADV_NORMAL),
    advice(MADV_RANDOM),
    advice(MADV_SEQUENTIAL),
    advice(MADV_WILLNEED),
    advice(MADV_DONTNEED),
    advice(kDontNeedLocked),
    advice(MADV_FREE),
    advice(MADV_REMOVE),
    advice(MADV_DONTFORK),
    advice(MADV_DOFORK),
    advice(MADV_WIPEONFORK),
    advice(MADV_KEEPONFORK),
    advice(MADV_MERGEABLE),
    advice(MADV_UNMERGEABLE),
    advice(MADV_HUGEPAGE),
    advice(MADV_NOHUGEPAGE),
    advice(kCollapse),
    advice(MADV_DONTDUMP),
    advice(MADV_DODUMP),
    advice(MADV_COLD),
    advice(MADV_PAGEOUT),
    advice(MADV_POPULATE_READ),
    advice(MADV_POPULATE_WRITE),
};

}  // namespace drec::rows
