// The address space.
#pragma once

#include "syscalls/notation.h"
#include "syscalls/x86_64/newer_numbers.h"

namespace drec::rows {

constexpr Extent node_mask(Arg bits) { return scaled(Scale::kNodeBits, array_of<long>(bits, 512)); }

// The most pages that are taken on trust from a call that has not succeeded: 64 GiB.
inline constexpr std::uint32_t kMaxListedPages = 1 << 24;

inline constexpr Row kMemoryRows[] = {
    {SYS_mmap, "pzxxil", Blocks::kNever, {}, Handling::kMmap},
    {SYS_munmap, "pz", Blocks::kNever, {}, Handling::kMunmap},
    {SYS_mprotect, "pzx", Blocks::kNever, {}, Handling::kMprotect},
    {SYS_mremap, "pzzxp", Blocks::kNever, {}, Handling::kMremap},
    {SYS_brk, "p", Blocks::kNever, {}, Handling::kBrk},

    {SYS_msync, "pzx", Blocks::kNever},
    {SYS_mlock, "pz", Blocks::kNever},
    {SYS_mlock2, "pzx", Blocks::kNever},
    {SYS_munlock, "pz", Blocks::kNever},
    {SYS_mlockall, "x", Blocks::kNever},
    {SYS_munlockall, "", Blocks::kNever},
    {SYS_membarrier, "ixi", Blocks::kNever},
    {SYS_process_mrelease, "ix", Blocks::kNever},
    // It has answered for the pages before a hole by the time it fails.
    {SYS_mincore,
     "pzp",
     Blocks::kNever,
     {writes(Arg{2}, scaled(Scale::kPages, bytes(Arg{1}, kMaxListedPages)), When::kAlways)}},

    {SYS_mbind, "pzipzx", Blocks::kNever, {reads(Arg{3}, node_mask(Arg{4}))}},
    {SYS_set_mempolicy, "ipz", Blocks::kNever, {reads(Arg{1}, node_mask(Arg{2}))}},
    {SYS_get_mempolicy,
     "ppzpx",
     Blocks::kNever,
     {writes<int>(Arg{0}), writes(Arg{1}, node_mask(Arg{2}))}},
    {kSysSetMempolicyHomeNode, "pzzx", Blocks::kNever},
    {SYS_migrate_pages,
     "izpp",
     Blocks::kNever,
     {reads(Arg{2}, node_mask(Arg{1})), reads(Arg{3}, node_mask(Arg{1}))}},
    {SYS_move_pages,
     "izpppx",
     Blocks::kNever,
     {reads(Arg{2}, array_of<long>(Arg{1}, kMaxListedPages)),
      reads(Arg{3}, array_of<int>(Arg{1}, kMaxListedPages)),
      writes(Arg{4}, array_of<int>(Arg{1}, kMaxListedPages), When::kAlways)}},

    // These change memory, or what an access to it does, behind the supervisor's back.
    refused(SYS_userfaultfd, "x"),
    refused(SYS_process_madvise, "ipzix"),
    refused(SYS_remap_file_pages, "pzxzx"),
    refused(SYS_uselib, "p"),
    refused(kSysMapShadowStack, "pzx"),
    refused_quietly(SYS_pkey_alloc, "xx"),
    refused_quietly(SYS_pkey_free, "i"),
    refused_quietly(SYS_pkey_mprotect, "pzxi"),
    // These keep the supervisor from reading memory, or from changing its protection.
    refused(SYS_memfd_secret, "x"),
    refused(kSysMseal, "pzx"),
};

}  // namespace drec::rows
