// Whether a call would put the task to sleep, while others wait for the turn.
#include <fcntl.h>
#include <linux/limits.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "preload/runtime/runtime.h"

namespace drec {
namespace {

bool is_ready(int descriptor, short events) {
  pollfd asked{descriptor, events, 0};
  return drec_issue_own_call(reinterpret_cast<std::uint64_t>(&asked), 1, 0, 0, SYS_poll) != 0;
}

bool is_nonblocking(int descriptor) {
  return (drec_issue_own_call(descriptor, F_GETFL, 0, 0, SYS_fcntl) & O_NONBLOCK) != 0;
}

bool is_pipe_or_socket(int descriptor) {
  struct stat status;
  const auto status_address = reinterpret_cast<std::uint64_t>(&status);
  return drec_issue_own_call(descriptor, status_address, 0, 0, SYS_fstat) == 0 &&
         (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

// Such a call can block halfway, though its descriptor was ready.
bool may_need_more(const Row& row, const Call& call, std::uint64_t flags) {
  if (row.blocks == Blocks::kUntilReadable) return (flags & MSG_WAITALL) != 0;
  const rows::Operand& payload = row.operands[0];
  return payload.shape == rows::Shape::kBuffer && call.args[payload.extent.argument] > PIPE_BUF &&
         is_pipe_or_socket(static_cast<int>(call.args[0]));
}

}  // namespace

bool is_likely_to_block(const Row& row, const Call& call) {
  if (row.blocks == Blocks::kNever || row.blocks == Blocks::kRarely) return false;
  if (call.number == SYS_poll) return static_cast<int>(call.args[2]) != 0;
  if (row.blocks != Blocks::kUntilReadable && row.blocks != Blocks::kUntilWritable) return true;

  const int descriptor = static_cast<int>(call.args[0]);
  if (row.timeout.kind != rows::Timeout::Kind::kNone) {
    const bool only_looks = row.timeout.kind == rows::Timeout::Kind::kMilliseconds &&
                            static_cast<int>(call.args[row.timeout.argument]) == 0;
    return !only_looks && !is_ready(descriptor, POLLIN);
  }
  const std::uint8_t flags_argument = row.partial.flags_argument;
  const std::uint64_t flags = flags_argument == rows::kNoArgument ? 0 : call.args[flags_argument];
  if ((flags & MSG_DONTWAIT) != 0) return false;
  const short events = row.blocks == Blocks::kUntilReadable ? POLLIN : POLLOUT;
  return (!is_ready(descriptor, events) || may_need_more(row, call, flags)) &&
         !is_nonblocking(descriptor);
}

}  // namespace drec
