#include "tracer/record/faults/uncut_streams.h"

#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "tracer/record/clocks/guest_values.h"
#include "tracer/record/guest_files.h"

namespace drec {
namespace {

// The argument that holds its descriptor.
std::optional<std::size_t> marked_argument(const StoppedGuest& guest, const Call& call) {
  const auto only_if = [](bool holds, std::size_t argument) {
    return holds ? std::optional{argument} : std::nullopt;
  };
  switch (call.number) {
    // By epoll(7), a short transfer shows that the stream is exhausted, so the guest waits for an
    // edge. None would come.
    case SYS_epoll_ctl:
      return only_if((load<std::uint32_t>(guest, call.args[3]).value_or(0) & EPOLLET) != 0, 2);
    // The guest learns how much has arrived.
    case SYS_ioctl:
      return only_if(static_cast<std::uint32_t>(call.args[1]) == FIONREAD, 0);
    case SYS_recvfrom:
      return only_if((call.args[3] & MSG_PEEK) != 0, 0);
    case SYS_recvmsg:
      return only_if((call.args[2] & MSG_PEEK) != 0, 0);
    default:
      return std::nullopt;
  }
}

}  // namespace

JudgedCalls calls_that_mark_streams() {
  JudgedCalls calls;
  for (const std::uint32_t number : {SYS_epoll_ctl, SYS_ioctl, SYS_recvfrom, SYS_recvmsg}) {
    calls.add(number);
  }
  return calls;
}

void mark_uncut_stream(StoppedGuest& guest, const InCall& call) {
  const Call& made = call.record.head.call;
  const std::optional<std::size_t> argument = marked_argument(guest, made);
  if (!argument) return;
  const std::optional<struct stat> file =
      GuestDescriptor{guest.task.tid, static_cast<int>(made.args[*argument])}.status();
  if (file && !S_ISREG(file->st_mode)) guest.recorder.uncut_streams.insert(identity_of(*file));
}

}  // namespace drec
