// The requests of sockets and network interfaces.
#pragma once

#include <linux/sockios.h>

#include "syscalls/notation.h"
#include "syscalls/x86_64/ioctl.h"
#include "syscalls/x86_64/kernel_types.h"

namespace drec::rows {

inline constexpr Row kSocketIoctlRows[] = {
    ioctl_writes<int>(FIOGETOWN),
    ioctl_reads<int>(FIOSETOWN),
    ioctl_writes<int>(SIOCGPGRP),
    ioctl_reads<int>(SIOCSPGRP),
    ioctl_writes<int>(SIOCATMARK),
    ioctl_writes<int>(SIOCOUTQNSD),
    ioctl_writes<KernelTimeval>(SIOCGSTAMP_OLD),
    ioctl_writes<KernelTimespec>(SIOCGSTAMPNS_OLD),
    ioctl_writes<KernelTimeval>(SIOCGSTAMP_NEW),
    ioctl_writes<KernelTimespec>(SIOCGSTAMPNS_NEW),

    // struct ifconf has the size of the buffer, and then its address.
    {ioctl_key(SIOCGIFCONF),
     "ixp",
     Blocks::kNever,
     {reads<KernelIfconf>(Arg{2}), writes<int>(Arg{2}),
      writes(Field{Arg{2}, 8}, counted_in_place(Arg{2}))}},
    ioctl_updates<KernelIfreq>(SIOCGIFNAME),
    ioctl_updates<KernelIfreq>(SIOCGIFINDEX),
    ioctl_updates<KernelIfreq>(SIOCGIFFLAGS),
    ioctl_updates<KernelIfreq>(SIOCGIFADDR),
    ioctl_updates<KernelIfreq>(SIOCGIFDSTADDR),
    ioctl_updates<KernelIfreq>(SIOCGIFBRDADDR),
    ioctl_updates<KernelIfreq>(SIOCGIFNETMASK),
    ioctl_updates<KernelIfreq>(SIOCGIFMETRIC),
    ioctl_updates<KernelIfreq>(SIOCGIFMTU),
    ioctl_updates<KernelIfreq>(SIOCGIFHWADDR),
    ioctl_updates<KernelIfreq>(SIOCGIFMAP),
    ioctl_updates<KernelIfreq>(SIOCGIFTXQLEN),
    // The setters of addresses are absent: IPv6 sockets take another struct under their numbers.
    ioctl_reads<KernelIfreq>(SIOCSIFFLAGS),
    ioctl_reads<KernelIfreq>(SIOCSIFMTU),
    ioctl_reads<KernelIfreq>(SIOCSIFHWADDR),
    ioctl_reads<KernelIfreq>(SIOCSIFTXQLEN),
};

}  // namespace drec::rows
