#include "tracer/record/faults/fault_table.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>

namespace drec {
namespace {

using Interrupted = FaultRule::Interrupted;
using Test = FaultRule::Test;
using Use = FaultRule::Use;

constexpr Test has(std::uint8_t argument, std::uint64_t flag) { return {argument, flag, flag}; }
constexpr Test lacks(std::uint8_t argument, std::uint64_t flags) { return {argument, flags, 0}; }
constexpr Test is(std::uint8_t argument, std::uint32_t value) {
  return {argument, UINT32_MAX, value};
}

constexpr FaultRule reads(std::uint32_t number) {
  return {number, Use::kReads, Interrupted::kUnlessRestarting, {EIO}, true};
}

constexpr FaultRule writes(std::uint32_t number) {
  return {number, Use::kWrites, Interrupted::kUnlessRestarting, {ENOSPC, EIO}, true};
}

constexpr FaultRule fails(std::uint32_t number, int error, Test only_if = {}) {
  return {.number = number, .errors = {error}, .only_if = only_if};
}

constexpr FaultRule fails_on_disk(std::uint32_t number, Use use, int error) {
  return {.number = number, .use = use, .errors = {error}};
}

constexpr FaultRule waits(std::uint32_t number, Test only_if = {}) {
  return {.number = number, .interrupted = Interrupted::kUnlessRestarting, .only_if = only_if};
}

constexpr FaultRule waits_to_read(std::uint32_t number) {
  return {number, Use::kReads, Interrupted::kUnlessRestarting};
}

// signal(7) lists the calls that SA_RESTART does not restart.
constexpr FaultRule sleeps(std::uint32_t number) {
  return {.number = number, .interrupted = Interrupted::kByAnyHandler};
}

constexpr auto kFutexCommand = static_cast<std::uint32_t>(FUTEX_CMD_MASK);

constexpr FaultRule kRules[] = {
    reads(SYS_read),
    reads(SYS_readv),
    reads(SYS_pread64),
    reads(SYS_preadv),
    reads(SYS_preadv2),
    reads(SYS_recvfrom),
    waits_to_read(SYS_recvmsg),
    waits_to_read(SYS_accept),
    waits_to_read(SYS_accept4),

    writes(SYS_write),
    writes(SYS_writev),
    writes(SYS_pwrite64),
    writes(SYS_pwritev),
    writes(SYS_pwritev2),
    writes(SYS_sendto),
    writes(SYS_sendmsg),
    writes(SYS_sendfile),
    writes(SYS_splice),
    writes(SYS_copy_file_range),

    fails_on_disk(SYS_getdents64, Use::kReads, EIO),
    fails_on_disk(SYS_fsync, Use::kReads, EIO),
    fails_on_disk(SYS_fdatasync, Use::kReads, EIO),
    fails_on_disk(SYS_ftruncate, Use::kWrites, EIO),
    fails_on_disk(SYS_fallocate, Use::kWrites, ENOSPC),
    fails_on_disk(SYS_close, Use::kWrites, EIO),

    fails(SYS_open, EMFILE),
    fails(SYS_open, ENOSPC, has(1, O_CREAT)),
    fails(SYS_openat, EMFILE),
    fails(SYS_openat, ENOSPC, has(2, O_CREAT)),
    fails(SYS_openat2, EMFILE),
    fails(SYS_creat, EMFILE),
    fails(SYS_creat, ENOSPC),
    waits(SYS_open, lacks(1, O_NONBLOCK | O_DIRECTORY | O_PATH)),
    waits(SYS_openat, lacks(2, O_NONBLOCK | O_DIRECTORY | O_PATH)),

    fails(SYS_dup, EMFILE),
    fails(SYS_fcntl, EMFILE, is(1, F_DUPFD)),
    fails(SYS_fcntl, EMFILE, is(1, F_DUPFD_CLOEXEC)),
    fails(SYS_pipe, EMFILE),
    fails(SYS_pipe2, EMFILE),
    fails(SYS_socket, EMFILE),
    fails(SYS_socketpair, EMFILE),
    fails(SYS_accept, EMFILE),
    fails(SYS_accept4, EMFILE),
    fails(SYS_epoll_create, EMFILE),
    fails(SYS_epoll_create1, EMFILE),
    fails(SYS_eventfd, EMFILE),
    fails(SYS_eventfd2, EMFILE),
    fails(SYS_timerfd_create, EMFILE),
    fails(SYS_inotify_init, EMFILE),
    fails(SYS_inotify_init1, EMFILE),
    fails(SYS_memfd_create, EMFILE),

    fails(SYS_mkdir, ENOSPC),
    fails(SYS_mkdirat, ENOSPC),
    fails(SYS_mknod, ENOSPC),
    fails(SYS_mknodat, ENOSPC),
    fails(SYS_link, ENOSPC),
    fails(SYS_linkat, ENOSPC),
    fails(SYS_symlink, ENOSPC),
    fails(SYS_symlinkat, ENOSPC),
    fails(SYS_rename, ENOSPC),
    fails(SYS_renameat, ENOSPC),
    fails(SYS_renameat2, ENOSPC),
    fails(SYS_unlink, EIO),
    fails(SYS_unlinkat, EIO),
    fails(SYS_rmdir, EIO),
    fails(SYS_truncate, EIO),
    // The status of an open file is in memory.
    fails(SYS_stat, EIO),
    fails(SYS_lstat, EIO),
    fails(SYS_newfstatat, EIO, lacks(3, AT_EMPTY_PATH)),
    fails(SYS_statx, EIO, lacks(2, AT_EMPTY_PATH)),

    // A fixed mapping usually takes the place of a reservation.
    fails(SYS_mmap, ENOMEM, lacks(3, MAP_FIXED)),
    fails(SYS_fork, ENOMEM),
    fails(SYS_vfork, ENOMEM),
    fails(SYS_clone, ENOMEM),

    waits(SYS_wait4, lacks(2, WNOHANG)),
    waits(SYS_waitid, lacks(3, WNOHANG)),
    waits(SYS_flock, lacks(1, LOCK_NB | LOCK_UN)),
    waits(SYS_fcntl, is(1, F_SETLKW)),
    waits(SYS_fcntl, is(1, F_OFD_SETLKW)),
    waits(SYS_futex, {1, kFutexCommand, FUTEX_WAIT}),
    waits(SYS_futex, {1, kFutexCommand, FUTEX_WAIT_BITSET}),
    sleeps(SYS_nanosleep),
    sleeps(SYS_clock_nanosleep),
    sleeps(SYS_poll),
    sleeps(SYS_ppoll),
    sleeps(SYS_select),
    sleeps(SYS_pselect6),
    sleeps(SYS_epoll_wait),
    sleeps(SYS_epoll_pwait),
    sleeps(SYS_epoll_pwait2),
};

}  // namespace

std::span<const FaultRule> fault_rules() { return kRules; }

}  // namespace drec
