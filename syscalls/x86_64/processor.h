// The state of the processor: arch_prctl, segments and ports.
#pragma once

#include <asm/prctl.h>

#include "syscalls/notation.h"
#include "syscalls/x86_64/newer_numbers.h"

namespace drec::rows {

constexpr Row absent_feature(std::uint32_t code) {
  return refused_quietly({SYS_arch_prctl, code}, "xp", EINVAL);
}

inline constexpr Row kProcessorRows[] = {
    refused(SYS_arch_prctl, "xp", EINVAL).unless_listed(by_int(Arg{0})),
    {{SYS_arch_prctl, ARCH_SET_FS}, "xp", Blocks::kNever, {}, Handling::kSegmentBase},
    {{SYS_arch_prctl, ARCH_SET_GS}, "xp", Blocks::kNever, {}, Handling::kSegmentBase},
    {{SYS_arch_prctl, ARCH_GET_FS}, "xp", Blocks::kNever, {writes<long>(Arg{1})}},
    {{SYS_arch_prctl, ARCH_GET_GS}, "xp", Blocks::kNever, {writes<long>(Arg{1})}},

    // The supervisor owns cpuid faulting and the vDSO. ENODEV is the answer of a CPU without it.
    refused({SYS_arch_prctl, ARCH_GET_CPUID}, "x", EINVAL),
    refused({SYS_arch_prctl, ARCH_SET_CPUID}, "xz", ENODEV),
    refused({SYS_arch_prctl, ARCH_MAP_VDSO_X32}, "xp", EINVAL),
    refused({SYS_arch_prctl, ARCH_MAP_VDSO_32}, "xp", EINVAL),
    refused({SYS_arch_prctl, ARCH_MAP_VDSO_64}, "xp", EINVAL),

    // A log holds neither AMX registers nor shadow stacks.
    absent_feature(0x1021),  // ARCH_GET_XCOMP_SUPP
    absent_feature(0x1022),  // ARCH_GET_XCOMP_PERM
    absent_feature(0x1023),  // ARCH_REQ_XCOMP_PERM
    absent_feature(0x1024),  // ARCH_GET_XCOMP_GUEST_PERM
    absent_feature(0x1025),  // ARCH_REQ_XCOMP_GUEST_PERM
    absent_feature(0x3001),  // ARCH_CET_STATUS, which no kernel has but glibc before 2.39 asks for
    absent_feature(0x5001),  // ARCH_SHSTK_ENABLE
    absent_feature(0x5002),  // ARCH_SHSTK_DISABLE
    absent_feature(0x5003),  // ARCH_SHSTK_LOCK
    absent_feature(0x5004),  // ARCH_SHSTK_UNLOCK
    absent_feature(0x5005),  // ARCH_SHSTK_STATUS

    // Nor does it hold segment descriptors, or what `in` reads from a port.
    refused(SYS_modify_ldt, "ipz"),
    refused(SYS_set_thread_area, "p"),
    refused(SYS_get_thread_area, "p"),
    refused(SYS_iopl, "u"),
    refused(SYS_ioperm, "zzi"),

    // Only the kernel's own trampolines make these.
    refused(kSysUretprobe, ""),
    refused(kSysUprobe, ""),
};

}  // namespace drec::rows
