// The sizes of the kernel's structs. Its headers and libc's declare many of the same names, some
// with other sizes, so the table includes neither. Compiles freestanding.
#pragma once

#include <cstddef>

namespace drec::rows {

template <std::size_t kSize>
using Sized = char[kSize];

// Files.
using KernelCachestat = Sized<40>;
using KernelCachestatRange = Sized<16>;
using KernelFileHandleHeader = Sized<8>;
using KernelFlock = Sized<32>;
using KernelStat = Sized<144>;
using KernelStatfs = Sized<120>;
using KernelStatx = Sized<256>;
using KernelUstat = Sized<32>;
using KernelUtimbuf = Sized<16>;

// Polling and sockets.
using KernelEpollEvent = Sized<12>;
using KernelIfconf = Sized<16>;
using KernelIfreq = Sized<40>;
using KernelPollfd = Sized<8>;
using KernelSockFilter = Sized<8>;
using KernelSockFprog = Sized<16>;

// Time.
using KernelItimerspec = Sized<32>;
using KernelItimerval = Sized<32>;
using KernelTimespec = Sized<16>;
using KernelTimeval = Sized<16>;
using KernelTimex = Sized<208>;
using KernelTimezone = Sized<8>;
using KernelTms = Sized<32>;

// Signals.
using KernelSigaction = Sized<32>;
using KernelSigevent = Sized<64>;
using KernelSiginfo = Sized<128>;
using KernelSigset = Sized<8>;
using KernelStack = Sized<24>;

// Processes.
using KernelCapData = Sized<12>;
using KernelCapHeader = Sized<8>;
using KernelRlimit = Sized<16>;
using KernelRusage = Sized<144>;
using KernelFirstSchedAttr = Sized<48>;
using KernelSysinfo = Sized<112>;
using KernelUtsname = Sized<390>;

// IPC.
using KernelMqAttr = Sized<64>;
using KernelMsginfo = Sized<32>;
using KernelMsqidDs = Sized<120>;
using KernelSembuf = Sized<6>;
using KernelSemidDs = Sized<104>;
using KernelSeminfo = Sized<40>;
using KernelShmidDs = Sized<112>;
using KernelShmLimits = Sized<72>;
using KernelShmUsage = Sized<48>;

}  // namespace drec::rows
