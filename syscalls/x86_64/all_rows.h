// The families of rows, joined into one array. Compiles freestanding.
#pragma once

#include <array>
#include <cstddef>

#include "syscalls/row.h"
#include "syscalls/x86_64/descriptors.h"
#include "syscalls/x86_64/fcntl.h"
#include "syscalls/x86_64/files.h"
#include "syscalls/x86_64/futex.h"
#include "syscalls/x86_64/identity.h"
#include "syscalls/x86_64/ioctl.h"
#include "syscalls/x86_64/ioctl_sockets.h"
#include "syscalls/x86_64/ioctl_storage.h"
#include "syscalls/x86_64/ioctl_terminals.h"
#include "syscalls/x86_64/ipc.h"
#include "syscalls/x86_64/keys.h"
#include "syscalls/x86_64/madvise.h"
#include "syscalls/x86_64/memory.h"
#include "syscalls/x86_64/metadata.h"
#include "syscalls/x86_64/mounts.h"
#include "syscalls/x86_64/polling.h"
#include "syscalls/x86_64/prctl.h"
#include "syscalls/x86_64/processes.h"
#include "syscalls/x86_64/processor.h"
#include "syscalls/x86_64/scheduling.h"
#include "syscalls/x86_64/signals.h"
#include "syscalls/x86_64/socket_options.h"
#include "syscalls/x86_64/sockets.h"
#include "syscalls/x86_64/system.h"
#include "syscalls/x86_64/time.h"
#include "syscalls/x86_64/transfers.h"
#include "syscalls/x86_64/xattrs.h"

namespace drec::rows {

template <std::size_t... kSizes>
constexpr auto join(const Row (&... families)[kSizes]) {
  std::array<Row, (kSizes + ...)> all;
  std::size_t count = 0;
  const auto append = [&](const auto& family) {
    for (const Row& row : family) all[count++] = row;
  };
  (append(families), ...);
  return all;
}

inline constexpr auto kAllRows =
    join(kDescriptorRows, kFcntlRows, kFileRows, kFutexRows, kIdentityRows, kIoctlRows,
         kSocketIoctlRows, kStorageIoctlRows, kTerminalIoctlRows, kIpcRows, kKeyRows, kMadviseRows,
         kMemoryRows, kMetadataRows, kMountRows, kPollingRows, kPrctlRows, kProcessRows,
         kProcessorRows, kSchedulingRows, kSignalRows, kSocketOptionRows, kSocketRows, kSystemRows,
         kTimeRows, kTransferRows, kXattrRows);

}  // namespace drec::rows
