// Which calls stay on the fast path of a steady recording.
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "preload/noisy_calls.h"
#include "preload/runtime/runtime.h"

namespace drec {
namespace {

// The files in /proc are regular too, but have no blocks.
bool is_stored_file(int descriptor) {
  struct stat status;
  const auto status_address = reinterpret_cast<std::uint64_t>(&status);
  return drec_issue_own_call(descriptor, status_address, 0, 0, SYS_fstat) == 0 &&
         S_ISREG(status.st_mode) && status.st_blocks > 0;
}

// Only a signal cuts such a write short, and the supervisor takes over at that.
bool waits_for_room(const Row& row, const Call& call) {
  const std::uint8_t flags = row.partial.flags_argument;
  return (flags == rows::kNoArgument || (call.args[flags] & MSG_DONTWAIT) == 0) &&
         (drec_issue_own_call(call.args[0], F_GETFL, 0, 0, SYS_fcntl) & O_NONBLOCK) == 0;
}

}  // namespace

bool needs_steadying(const Row& row, const Call& call) {
  if (!moves_bytes(row)) return may_meet_noise(row, call);
  if (row.operands[0].is_payload) return !waits_for_room(row, call);
  return !is_stored_file(static_cast<int>(call.args[0]));
}

}  // namespace drec
