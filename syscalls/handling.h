// What a call needs beyond the logging of its result and its memory. Compiles freestanding.
#pragma once

#include <cstdint>

namespace drec {

enum class Handling : std::uint8_t {
  // Either path runs these.
  kPlain,
  kSignalMask,        // rt_sigprocmask
  kSignalAction,      // rt_sigaction. If it changes a handler it is left to the supervisor.
  kSignalWait,        // rt_sigtimedwait. For an unblocked signal it is left to the supervisor.
  kWait,              // wait4. It may be for a task that the caller traces.
  kClose,             // Closes args[0].
  kCloseRange,        // close_range
  kDuplicate,         // The result is a new descriptor for args[0]: dup, dup2, dup3, F_DUPFD.
  kOpen,              // open(path, flags). With O_TRUNC it is left to the supervisor.
  kOpenAt,            // openat(folder, path, flags). Likewise.
  kWrite,             // Sends its payload to args[0]: write, writev, send*.
  kWriteAt,           // The same at the offset args[3]: pwrite64, pwritev, pwritev2.
  kChangeFile,        // Changes the file args[0] without a payload: ftruncate, fallocate, FICLONE.
  kTransferToFirst,   // Moves bytes to args[0] that never enter guest memory: sendfile.
  kTransferToSecond,  // The same to args[1]: tee.
  kTransferToThird,   // The same to args[2]: splice, copy_file_range.

  // Only the supervisor runs these, but for preload/plain_mappings.h.
  kSupervised,    // As kPlain, but it needs the guest's own stack pointer.
  kRefused,       // Fails with the row's errno, and never reaches the kernel.
  kOpaque,        // Only the kernel knows what it writes: an unknown ioctl.
  kTruncatePath,  // May truncate a file by name: truncate, creat, openat2.
  kVmsplice,      // Reads or writes its buffers, depending on the end of the pipe.
  kWriteProcess,  // process_vm_writev
  kMmap,
  kMunmap,
  kMprotect,
  kMremap,
  kMadvise,
  kBrk,
  kShmat,
  kShmdt,
  kSetLimit,     // setrlimit, and prlimit64 with a new limit.
  kSegmentBase,  // ARCH_SET_FS, ARCH_SET_GS
  kAffinity,     // sched_getaffinity, sched_setaffinity
  kDumpable,     // PR_GET_DUMPABLE, PR_SET_DUMPABLE
  kHashSlot,     // An instrumented module says where its execution hash is.
  kSignalReturn,
  kPriorityFutex,  // The kernel writes to its word while the caller waits.
  kFutex2,         // futex_waitv and its family. A flag can make the kernel write beside a futex.
  kClearTid,       // set_tid_address
  kUnshare,        // May give the task descriptors of its own: unshare, close_range.
  kSeccomp,        // Sets or asks about the guest's own filters.
  kTrace,          // ptrace
  kNewTask,        // fork, vfork, clone
  kExec,
  kExit,
};

constexpr bool needs_supervisor(Handling handling) { return handling >= Handling::kSupervised; }

}  // namespace drec
