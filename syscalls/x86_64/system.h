// The machine as a whole.
#pragma once

#include "syscalls/notation.h"
#include "syscalls/x86_64/kernel_types.h"

namespace drec::rows {

inline constexpr std::uint32_t kMaxHostName = 64;

constexpr Row reads_kernel_log(int action, Blocks blocks) {
  return {Key(SYS_syslog, action), "isi", blocks, {writes(Arg{1}, counted_by_result(Arg{2}))}};
}

inline constexpr Row kSystemRows[] = {
    {SYS_uname, "p", Blocks::kNever, {writes<KernelUtsname>(Arg{0})}},
    {SYS_sysinfo, "p", Blocks::kNever, {writes<KernelSysinfo>(Arg{0})}},
    Row{SYS_getrandom, "szx", Blocks::kNever, {writes(Arg{0}, counted_by_result(Arg{1}))}}.with(
        partial_random_bytes()),

    Row{SYS_syslog, "ipi", Blocks::kNever}.unless_listed(by_int(Arg{0})),
    reads_kernel_log(2, Blocks::kMaybe),  // SYSLOG_ACTION_READ
    reads_kernel_log(3, Blocks::kNever),  // SYSLOG_ACTION_READ_ALL
    reads_kernel_log(4, Blocks::kNever),  // SYSLOG_ACTION_READ_CLEAR

    {SYS_sethostname, "si", Blocks::kNever, {reads(Arg{0}, bytes(Arg{1}, kMaxHostName))}},
    {SYS_setdomainname, "si", Blocks::kNever, {reads(Arg{0}, bytes(Arg{1}, kMaxHostName))}},
    {SYS_acct, "s", Blocks::kNever, {reads_text(Arg{0})}},
    {SYS_vhangup, "", Blocks::kNever},
    {SYS_reboot, "xxxp", Blocks::kMaybe},
    {SYS_init_module,
     "pzs",
     Blocks::kMaybe,
     {reads(Arg{0}, bytes(Arg{1}, 128 << 20)), reads_text(Arg{2})}},
    {SYS_finit_module, "isx", Blocks::kMaybe, {reads_text(Arg{1})}},
    {SYS_delete_module, "sx", Blocks::kMaybe, {reads_text(Arg{0})}},

    // Counters, rings and maps change with no event at which to log them.
    refused(SYS_perf_event_open, "piiix"),
    refused(SYS_bpf, "ipu"),
    // Many kernels are built without these.
    refused(SYS_kexec_load, "pzpx"),
    refused(SYS_kexec_file_load, "iizpx"),
    refused(SYS_sysfs, "ipp"),

    // The kernel has dropped these, or never had them.
    refused_quietly(SYS__sysctl, "p"),
    refused_quietly(SYS_afs_syscall, ""),
    refused_quietly(SYS_create_module, "pz"),
    refused_quietly(SYS_epoll_ctl_old, ""),
    refused_quietly(SYS_epoll_wait_old, ""),
    refused_quietly(SYS_get_kernel_syms, "p"),
    refused_quietly(SYS_getpmsg, ""),
    refused_quietly(SYS_lookup_dcookie, "ppz"),
    refused_quietly(SYS_nfsservctl, "ipp"),
    refused_quietly(SYS_putpmsg, ""),
    refused_quietly(SYS_query_module, "pipzp"),
    refused_quietly(SYS_security, ""),
    refused_quietly(SYS_tuxcall, ""),
    refused_quietly(SYS_vserver, ""),
};

}  // namespace drec::rows
