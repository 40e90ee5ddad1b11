// The requests of file systems, block devices and /dev/random.
#pragma once

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/random.h>

#include "syscalls/notation.h"
#include "syscalls/x86_64/ioctl.h"

namespace drec::rows {

// Each header has the capacity of the array after it. fiemap gets the count in the field before.
inline constexpr Extent kFiemap =
    after<fiemap>(counted_at(20, array_of<fiemap_extent>(Field{Arg{2}, 24}, Width::kUnsigned)));
inline constexpr Extent kDedupeRange =
    after<file_dedupe_range>(array_of<file_dedupe_range_info>(Field{Arg{2}, 16}, Width::kShort));
inline constexpr Extent kEntropy =
    after<rand_pool_info>(array_of<char>(Field{Arg{2}, 4}, Width::kInt, 1 << 20));

inline constexpr Row kStorageIoctlRows[] = {
    // The numbers of these four claim a long.
    ioctl_writes<int>(FS_IOC_GETFLAGS),
    ioctl_reads<int>(FS_IOC_SETFLAGS),
    ioctl_writes<int>(FS_IOC_GETVERSION),
    ioctl_reads<int>(FS_IOC_SETVERSION),
    ioctl_writes<fsxattr>(FS_IOC_FSGETXATTR),
    ioctl_reads<fsxattr>(FS_IOC_FSSETXATTR),
    ioctl_writes<char[FSLABEL_MAX]>(FS_IOC_GETFSLABEL),
    ioctl_writes<int>(FIGETBSZ),
    ioctl_updates<fstrim_range>(FITRIM),
    {ioctl_key(FIBMAP), "ixp", Blocks::kNever, {updates<int>(Arg{2}, When::kAlways)}},
    {ioctl_key(FS_IOC_FIEMAP),
     "ixp",
     Blocks::kNever,
     {reads<fiemap>(Arg{2}), writes(Arg{2}, kFiemap, When::kAlways)}},
    {ioctl_key(FIDEDUPERANGE), "ixp", Blocks::kNever, {updates(Arg{2}, kDedupeRange)}},
    {ioctl_key(FICLONE), "ixi", Blocks::kNever, {}, Handling::kChangeFile},
    {ioctl_key(FICLONERANGE),
     "ixp",
     Blocks::kNever,
     {reads<file_clone_range>(Arg{2})},
     Handling::kChangeFile},

    ioctl_writes<long>(BLKGETSIZE),
    ioctl_writes<long>(BLKGETSIZE64),
    ioctl_writes<long>(BLKGETDISKSEQ),
    ioctl_writes<long>(BLKRAGET),
    ioctl_writes<int>(BLKROGET),
    ioctl_writes<int>(BLKSSZGET),
    ioctl_writes<int>(BLKBSZGET),  // Its number claims a long.
    ioctl_writes<int>(BLKPBSZGET),
    ioctl_writes<int>(BLKIOMIN),
    ioctl_writes<int>(BLKIOOPT),
    ioctl_writes<int>(BLKALIGNOFF),
    ioctl_writes<int>(BLKDISCARDZEROES),
    ioctl_writes<short>(BLKSECTGET),
    ioctl_writes<short>(BLKROTATIONAL),
    ioctl_with_int(BLKRASET),
    ioctl_reads<int>(BLKROSET),
    ioctl_reads<int>(BLKBSZSET),
    ioctl_without_operand(BLKRRPART),
    ioctl_without_operand(BLKFLSBUF),
    {ioctl_key(BLKDISCARD), "ixp", Blocks::kNever, {reads<long[2]>(Arg{2})}, Handling::kChangeFile},
    {ioctl_key(BLKZEROOUT), "ixp", Blocks::kNever, {reads<long[2]>(Arg{2})}, Handling::kChangeFile},

    ioctl_writes<int>(RNDGETENTCNT),
    ioctl_reads<int>(RNDADDTOENTCNT),
    {ioctl_key(RNDADDENTROPY), "ixp", Blocks::kNever, {reads(Arg{2}, kEntropy)}},
    ioctl_without_operand(RNDRESEEDCRNG),
};

}  // namespace drec::rows
