// The status, permissions and times of files.
#pragma once

#include "syscalls/notation.h"
#include "syscalls/x86_64/kernel_types.h"
#include "syscalls/x86_64/newer_numbers.h"

namespace drec::rows {

inline constexpr std::uint32_t kUniqueMountId = 1;  // AT_HANDLE_MNT_ID_UNIQUE

// On EOVERFLOW the kernel still writes the mount id, and the header with the size that it needs.
template <typename MountId>
constexpr Row file_handle_row(Key key) {
  constexpr Extent kHandle = counted_at(0, array_of<char>(Field{Arg{2}}, Width::kUnsigned, 128));
  return {key,
          "asppx",
          Blocks::kNever,
          {reads_text(Arg{1}), updates<KernelFileHandleHeader>(Arg{2}, When::kFailure),
           writes(Arg{2}, after<KernelFileHandleHeader>(kHandle)),
           writes<MountId>(Arg{3}, When::kAlways)}};
}

inline constexpr Row kMetadataRows[] = {
    {SYS_stat, "sp", Blocks::kNever, {reads_text(Arg{0}), writes<KernelStat>(Arg{1})}},
    {SYS_lstat, "sp", Blocks::kNever, {reads_text(Arg{0}), writes<KernelStat>(Arg{1})}},
    {SYS_fstat, "ip", Blocks::kNever, {writes<KernelStat>(Arg{1})}},
    {SYS_newfstatat, "aspx", Blocks::kNever, {reads_text(Arg{1}), writes<KernelStat>(Arg{2})}},
    {SYS_statx, "asxxp", Blocks::kNever, {reads_text(Arg{1}), writes<KernelStatx>(Arg{4})}},
    {SYS_statfs, "sp", Blocks::kNever, {reads_text(Arg{0}), writes<KernelStatfs>(Arg{1})}},
    {SYS_fstatfs, "ip", Blocks::kNever, {writes<KernelStatfs>(Arg{1})}},
    {SYS_ustat, "xp", Blocks::kNever, {writes<KernelUstat>(Arg{1})}},
    {kSysFileGetattr,
     "aspzx",
     Blocks::kNever,
     {reads_text(Arg{1}), writes(Arg{2}, bytes(Arg{3}, kMaxGrownStruct))}},
    {kSysFileSetattr,
     "aspzx",
     Blocks::kNever,
     {reads_text(Arg{1}), reads(Arg{2}, bytes(Arg{3}, kMaxGrownStruct))}},
    file_handle_row<int>(SYS_name_to_handle_at).unless_listed(by_int(Arg{4}, kUniqueMountId)),
    file_handle_row<long>({SYS_name_to_handle_at, kUniqueMountId}),

    {SYS_access, "so", Blocks::kNever, {reads_text(Arg{0})}},
    {SYS_faccessat, "aso", Blocks::kNever, {reads_text(Arg{1})}},
    {SYS_faccessat2, "asox", Blocks::kNever, {reads_text(Arg{1})}},
    {SYS_chmod, "so", Blocks::kNever, {reads_text(Arg{0})}},
    {SYS_fchmod, "io", Blocks::kNever},
    {SYS_fchmodat, "aso", Blocks::kNever, {reads_text(Arg{1})}},
    {kSysFchmodat2, "asox", Blocks::kNever, {reads_text(Arg{1})}},
    {SYS_chown, "sii", Blocks::kNever, {reads_text(Arg{0})}},
    {SYS_lchown, "sii", Blocks::kNever, {reads_text(Arg{0})}},
    {SYS_fchown, "iii", Blocks::kNever},
    {SYS_fchownat, "asiix", Blocks::kNever, {reads_text(Arg{1})}},

    {SYS_utime, "sp", Blocks::kNever, {reads_text(Arg{0}), reads<KernelUtimbuf>(Arg{1})}},
    {SYS_utimes, "sp", Blocks::kNever, {reads_text(Arg{0}), reads<KernelTimeval[2]>(Arg{1})}},
    {SYS_futimesat, "asp", Blocks::kNever, {reads_text(Arg{1}), reads<KernelTimeval[2]>(Arg{2})}},
    {SYS_utimensat, "aspx", Blocks::kNever, {reads_text(Arg{1}), reads<KernelTimespec[2]>(Arg{2})}},
};

}  // namespace drec::rows
