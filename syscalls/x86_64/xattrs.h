// Extended attributes. A buffer of size 0 asks for the size that is needed.
#pragma once

#include "syscalls/notation.h"
#include "syscalls/x86_64/newer_numbers.h"

namespace drec::rows {

inline constexpr std::uint32_t kMaxXattr = 64 << 10;

inline constexpr Operand kReadsXattr = reads(Arg{2}, bytes(Arg{3}, kMaxXattr));
inline constexpr Operand kWritesXattr = writes(Arg{2}, counted_by_result(bytes(Arg{3}, kMaxXattr)));
inline constexpr Operand kWritesXattrNames =
    writes(Arg{1}, counted_by_result(bytes(Arg{2}, kMaxXattr)));

// struct xattr_args has the address of the value, and then its size.
inline constexpr Operand kReadsXattrArgs = reads(Arg{4}, bytes(Arg{5}, kMaxGrownStruct));
inline constexpr Extent kXattrArgsValue =
    array_of<char>(Field{Arg{4}, 8}, Width::kUnsigned, kMaxXattr);

inline constexpr Row kXattrRows[] = {
    {SYS_setxattr, "ssszx", Blocks::kNever, {reads_text(Arg{0}), reads_text(Arg{1}), kReadsXattr}},
    {SYS_lsetxattr, "ssszx", Blocks::kNever, {reads_text(Arg{0}), reads_text(Arg{1}), kReadsXattr}},
    {SYS_fsetxattr, "isszx", Blocks::kNever, {reads_text(Arg{1}), kReadsXattr}},
    {kSysSetxattrat,
     "asxspz",
     Blocks::kNever,
     {reads_text(Arg{1}), reads_text(Arg{3}), kReadsXattrArgs,
      reads(Field{Arg{4}}, kXattrArgsValue)}},

    {SYS_getxattr, "sssz", Blocks::kNever, {reads_text(Arg{0}), reads_text(Arg{1}), kWritesXattr}},
    {SYS_lgetxattr, "sssz", Blocks::kNever, {reads_text(Arg{0}), reads_text(Arg{1}), kWritesXattr}},
    {SYS_fgetxattr, "issz", Blocks::kNever, {reads_text(Arg{1}), kWritesXattr}},
    {kSysGetxattrat,
     "asxspz",
     Blocks::kNever,
     {reads_text(Arg{1}), reads_text(Arg{3}), kReadsXattrArgs,
      writes(Field{Arg{4}}, counted_by_result(kXattrArgsValue))}},

    {SYS_listxattr, "ssz", Blocks::kNever, {reads_text(Arg{0}), kWritesXattrNames}},
    {SYS_llistxattr, "ssz", Blocks::kNever, {reads_text(Arg{0}), kWritesXattrNames}},
    {SYS_flistxattr, "isz", Blocks::kNever, {kWritesXattrNames}},
    {kSysListxattrat,
     "asxsz",
     Blocks::kNever,
     {reads_text(Arg{1}), writes(Arg{3}, counted_by_result(bytes(Arg{4}, kMaxXattr)))}},

    {SYS_removexattr, "ss", Blocks::kNever, {reads_text(Arg{0}), reads_text(Arg{1})}},
    {SYS_lremovexattr, "ss", Blocks::kNever, {reads_text(Arg{0}), reads_text(Arg{1})}},
    {SYS_fremovexattr, "is", Blocks::kNever, {reads_text(Arg{1})}},
    {kSysRemovexattrat, "asxs", Blocks::kNever, {reads_text(Arg{1}), reads_text(Arg{3})}},
};

}  // namespace drec::rows
