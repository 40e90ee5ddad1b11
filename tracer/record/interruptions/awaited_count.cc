#include "tracer/record/interruptions/awaited_count.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <linux/major.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <algorithm>

#include "base/error.h"
#include "tracer/control/injector.h"
#include "tracer/record/guest_files.h"

namespace drec {
namespace {

using Kind = rows::PartialResult::Kind;

struct stat file_status(const StoppedGuest& guest, const InCall& call) {
  using Status = struct stat;
  return GuestDescriptor{guest.task.tid, descriptor_of(call)}.status().value_or(Status{});
}

Result<std::optional<termios>> terminal_settings(StoppedGuest& guest, int descriptor) {
  const GuestAddress out = GuestRuntime::scratch_address();
  const std::int64_t failed =
      DREC_TRY(Injector{guest.stopped}.attempt(SYS_ioctl, descriptor, TCGETS, out));
  return failed != 0 ? std::nullopt : guest.space.memory.read<termios>(out);
}

// /dev/zero, /dev/full, /dev/random and /dev/urandom.
bool is_endless(dev_t device) {
  const unsigned number = minor(device);
  return major(device) == MEM_MAJOR && (number == 5 || (number >= 7 && number <= 9));
}

Result<std::uint64_t> awaited_from_socket(StoppedGuest& guest, const InCall& call,
                                          std::uint64_t requested) {
  const int socket = descriptor_of(call);
  const std::uint32_t flags = transfer_flags(call);
  if ((flags & (MSG_DONTWAIT | MSG_OOB | MSG_ERRQUEUE)) != 0) return 0;
  const std::uint64_t least =
      (flags & MSG_WAITALL) != 0 ? requested : DREC_TRY(socket_option(guest, socket, SO_RCVLOWAT));
  if (least <= 1 || DREC_TRY(socket_option(guest, socket, SO_TYPE)) != SOCK_STREAM) return 0;
  return std::min(least, requested);
}

std::uint64_t awaited_from_terminal(const termios& settings, dev_t device) {
  constexpr std::uint64_t kKernelBuffer = 64;  // A read that has filled it waits no longer.
  // /dev/ptmx reports the settings of its other end.
  if (device == makedev(TTYAUX_MAJOR, 2)) return 0;
  // A second read would not start the timer between bytes until it has one.
  if ((settings.c_lflag & ICANON) != 0 || settings.c_cc[VTIME] != 0) return 0;
  return std::min<std::uint64_t>(settings.c_cc[VMIN], kKernelBuffer);
}

Result<std::uint64_t> awaited_bytes(StoppedGuest& guest, const InCall& call,
                                    std::uint64_t requested) {
  const bool sends = call.row->operands[0].is_payload;
  const struct stat file = file_status(guest, call);
  if (S_ISFIFO(file.st_mode)) return sends ? requested : 0;
  if (S_ISSOCK(file.st_mode)) {
    if (sends) return requested;
    return awaited_from_socket(guest, call, requested);
  }
  if (!S_ISCHR(file.st_mode)) return 0;  // Only a fatal signal wakes a wait for a disk.
  if (is_endless(file.st_rdev)) return requested;
  const std::optional<termios> terminal = DREC_TRY(terminal_settings(guest, descriptor_of(call)));
  if (!terminal) return 0;
  return sends ? requested : std::min(requested, awaited_from_terminal(*terminal, file.st_rdev));
}

Result<std::uint64_t> awaited_messages(StoppedGuest& guest, const InCall& call,
                                       std::uint64_t requested) {
  if (call.row->operands[0].is_payload) return requested;
  if ((transfer_flags(call) & (MSG_DONTWAIT | MSG_WAITFORONE)) != 0) return 0;
  const auto left = guest.space.memory.read<std::timespec>(GuestAddress{call.planned().args[4]});
  if (left && left->tv_sec == 0 && left->tv_nsec == 0) return 0;
  // Some kernels leave the interruption as the socket's error, for the next call. This clears it.
  const int error = DREC_TRY(socket_option(guest, descriptor_of(call), SO_ERROR));
  return error == 0 || error == EINTR || is_restart(-error) ? requested : 0;
}

}  // namespace

Result<std::uint64_t> awaited_count(StoppedGuest& guest, const InCall& call,
                                    std::uint64_t requested) {
  switch (call.row->partial.kind) {
    case Kind::kBytes:
      return awaited_bytes(guest, call, requested);
    case Kind::kRandomBytes:
      return requested;
    case Kind::kSpliced:
      return file_type(guest, call) == S_IFIFO ? 0 : requested;  // A pipe takes what fits.
    case Kind::kMessages:
      return awaited_messages(guest, call, requested);
    case Kind::kNone:
      break;
  }
  return 0;
}

int descriptor_of(const InCall& call) {
  return written_descriptor(call.row->handling, call.planned())
      .value_or(static_cast<int>(call.planned().args[0]));
}

// The guest asks, since a container lets drec copy no descriptor.
Result<int> socket_option(StoppedGuest& guest, int socket, int name) {
  const socklen_t size = sizeof(int);
  const GuestAddress size_address = guest.space.runtime.place_in_scratch(bytes_of(size));
  const GuestAddress out = size_address + sizeof size;
  const std::int64_t failed = DREC_TRY(
      Injector{guest.stopped}.attempt(SYS_getsockopt, socket, SOL_SOCKET, name, out, size_address));
  return failed != 0 ? 0 : guest.space.memory.read<int>(out).value_or(0);
}

Result<bool> is_on_stream_socket(StoppedGuest& guest, const InCall& call) {
  return DREC_TRY(socket_option(guest, descriptor_of(call), SO_TYPE)) == SOCK_STREAM;
}

std::uint32_t transfer_flags(const InCall& call) {
  const std::uint8_t argument = call.row->partial.flags_argument;
  return argument == rows::kNoArgument ? 0
                                       : static_cast<std::uint32_t>(call.planned().args[argument]);
}

mode_t file_type(const StoppedGuest& guest, const InCall& call) {
  return file_status(guest, call).st_mode & S_IFMT;
}

}  // namespace drec
