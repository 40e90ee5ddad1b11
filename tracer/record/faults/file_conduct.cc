#include "tracer/record/faults/file_conduct.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/major.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "base/error.h"
#include "tracer/record/guest_files.h"
#include "tracer/record/interruptions/awaited_count.h"
#include "tracer/record/interruptions/rest_of_call.h"

namespace drec {
namespace {

// A call, and the file that it works on.
struct Access {
  const Call& call;
  GuestDescriptor descriptor;
  struct stat file;
  GuestDescriptor::State state;
  bool writes = false;
  bool is_nonblocking = false;
  bool is_healthy = false;
  std::uint64_t asked = 0;  // 0 unless the call can be short.
};

FileConduct with_counts(FileConduct conduct, std::uint64_t smallest, std::uint64_t whole) {
  conduct.smallest_count = std::max<std::uint64_t>(smallest, 1);
  conduct.largest_count = std::max<std::uint64_t>(whole, 1) - 1;
  return conduct;
}

// The kernel makes these up as they are read, and takes a write as one command.
bool is_generated(const GuestDescriptor& descriptor) {
  constexpr std::array<long, 6> kSystems{PROC_SUPER_MAGIC,    SYSFS_MAGIC,   CGROUP_SUPER_MAGIC,
                                         CGROUP2_SUPER_MAGIC, TRACEFS_MAGIC, ANON_INODE_FS_MAGIC};
  struct statfs system {};
  return statfs(descriptor.path().c_str(), &system) != 0 ||
         std::ranges::count(kSystems, system.f_type) != 0;
}

std::uint64_t bytes_left_to_read(const Access& access) {
  const Call& call = access.call;
  const bool has_offset = call.number == SYS_pread64 || call.number == SYS_preadv ||
                          (call.number == SYS_preadv2 && call.args[3] != UINT64_MAX);
  const auto size = static_cast<std::uint64_t>(access.file.st_size);
  return size - std::min(size, has_offset ? call.args[3] : access.state.position);
}

FileConduct conduct_of_disk(const Access& access) {
  if (is_generated(access.descriptor)) return {};
  const FileConduct conduct{.can_fail = true, .can_wait = !access.is_healthy};
  if (access.is_healthy || (access.state.flags & O_DIRECT) != 0) return conduct;
  return with_counts(
      conduct, 1,
      access.writes ? access.asked : std::min(access.asked, bytes_left_to_read(access)));
}

// Up to PIPE_BUF bytes arrive in one piece, so a reader that knows its writer may count on them.
// Nobody knows the writer of standard input.
FileConduct conduct_of_pipe(const Access& access) {
  const FileConduct conduct{.can_wait = !access.is_nonblocking};
  const bool carries_packets = (access.state.flags & O_DIRECT) != 0;
  if (carries_packets || (access.is_healthy && !(access.writes && access.is_nonblocking))) {
    return conduct;
  }
  const bool is_standard_input = !access.writes && access.descriptor.number == STDIN_FILENO;
  return with_counts(conduct, is_standard_input ? 1 : PIPE_BUF, access.asked);
}

Result<FileConduct> conduct_of_socket(StoppedGuest& guest, const InCall& call,
                                      const Access& access) {
  const FileConduct conduct{.can_wait = !access.is_nonblocking};
  constexpr std::uint32_t kUnusual = MSG_OOB | MSG_ERRQUEUE | MSG_FASTOPEN;
  if (access.asked == 0 || (transfer_flags(call) & kUnusual) != 0 ||
      !DREC_TRY(is_on_stream_socket(guest, call))) {
    return conduct;
  }
  if (access.writes) {
    if (!access.is_healthy) return with_counts(conduct, 1, access.asked);
    return access.is_nonblocking ? with_counts(conduct, PIPE_BUF, access.asked) : conduct;
  }
  if (access.is_healthy &&
      DREC_TRY(socket_option(guest, access.descriptor.number, SO_PROTOCOL)) != IPPROTO_TCP) {
    return conduct;
  }
  // A healthy network does not split what fits into TCP's default segment.
  constexpr std::uint64_t kDefaultSegment = 536;
  const std::uint64_t awaited = DREC_TRY(awaited_count(guest, call, access.asked));
  return with_counts(conduct, access.is_healthy ? std::max(awaited, kDefaultSegment) : awaited,
                     access.asked);
}

// A read takes a whole line, or the whole of a key's sequence.
FileConduct conduct_of_terminal(const Access& access) {
  const FileConduct conduct{.can_wait = !access.is_nonblocking};
  return access.writes && !access.is_healthy ? with_counts(conduct, 1, access.asked) : conduct;
}

bool is_terminal(const struct stat& file) {
  const unsigned kind = major(file.st_rdev);
  return S_ISCHR(file.st_mode) &&
         (kind == TTY_MAJOR || kind == TTYAUX_MAJOR || kind == UNIX98_PTY_SLAVE_MAJOR);
}

bool asks_not_to_wait(const InCall& call) {
  const Call& made = call.planned();
  if (made.number == SYS_preadv2 || made.number == SYS_pwritev2) {
    return (made.args[5] & RWF_NOWAIT) != 0;
  }
  const std::uint32_t flag = made.number == SYS_splice ? SPLICE_F_NONBLOCK : int{MSG_DONTWAIT};
  return (transfer_flags(call) & flag) != 0;
}

}  // namespace

Result<FileConduct> find_file_conduct(StoppedGuest& guest, const InCall& call,
                                      const FaultRule& rule, Leeway leeway) {
  if (call.plan.substitute) return FileConduct{};  // drec runs it in a way of its own.
  const GuestDescriptor descriptor{guest.task.tid, descriptor_of(call)};
  const std::optional<struct stat> file = descriptor.status();
  const Result<GuestDescriptor::State> state = descriptor.state();
  const bool writes = rule.use == FaultRule::Use::kWrites;
  if (!file || !state || (writes && (state->flags & O_ACCMODE) == O_RDONLY)) return FileConduct{};

  const std::uint64_t asked = rule.can_be_short ? requested_count(guest, call) : 0;
  if (rule.can_be_short && asked == 0) return FileConduct{};  // It returns at once.
  const bool is_uncut = (state->flags & O_ASYNC) != 0 ||      // SIGIO too comes only at an edge.
                        guest.recorder.uncut_streams.contains(identity_of(*file));
  const Access access{.call = call.planned(),
                      .descriptor = descriptor,
                      .file = *file,
                      .state = *state,
                      .writes = writes,
                      .is_nonblocking = (state->flags & O_NONBLOCK) != 0 || asks_not_to_wait(call),
                      .is_healthy = leeway == Leeway::kHealthyLinux,
                      .asked = is_uncut ? 0 : asked};
  if (S_ISREG(file->st_mode) || S_ISDIR(file->st_mode)) return conduct_of_disk(access);
  if (S_ISFIFO(file->st_mode)) return conduct_of_pipe(access);
  if (S_ISSOCK(file->st_mode)) return conduct_of_socket(guest, call, access);
  // Other devices, eventfd and the like give whole records.
  return is_terminal(*file) ? conduct_of_terminal(access) : FileConduct{};
}

}  // namespace drec
