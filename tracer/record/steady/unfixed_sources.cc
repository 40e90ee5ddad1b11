#include "tracer/record/steady/unfixed_sources.h"

#include <poll.h>
#include <sys/syscall.h>

#include <algorithm>
#include <filesystem>
#include <string_view>

#include "base/text.h"
#include "tracer/record/clocks/guest_values.h"
#include "tracer/record/guest_files.h"
#include "tracer/record/steady/random_calls.h"
#include "tracer/record/steady/steady_state.h"

namespace drec {
namespace {

constexpr std::string_view kLastingNames[] = {
    "auxv",   "cgroup", "cmdline",   "comm",   "environ", "filesystems",
    "limits", "maps",   "mountinfo", "mounts", "version",
};

bool changes_by_itself(const std::filesystem::path& file) {
  const std::string& path = file.native();
  if (path.starts_with("/proc/sys/")) return path.starts_with("/proc/sys/kernel/random/");
  return path.starts_with("/proc/") &&
         std::ranges::count(kLastingNames, file.filename().native()) == 0;
}

std::string without_ids(const std::filesystem::path& file) {
  std::filesystem::path general;
  for (const std::filesystem::path& part : file) {
    const bool is_id = part.native().find_first_not_of("0123456789") == std::string::npos;
    general /= is_id ? "N" : part;
  }
  return general;
}

// A wait for one descriptor ends with that one, and a poll for no event only checks descriptors.
bool depends_on_readiness(const StoppedGuest& guest, const Call& poll, std::int64_t result) {
  const auto count = static_cast<unsigned>(poll.args[1]);
  if (count == 0 || (count == 1 && result == 1)) return false;
  for (unsigned index = 0; index < count; ++index) {
    const std::optional<pollfd> entry = load<pollfd>(guest, poll.args[0] + index * sizeof(pollfd));
    if (entry && entry->fd >= 0 && entry->events != 0) return true;
  }
  return false;
}

// These bytes never enter the guest's memory, so they can be neither replaced nor completed.
void note_transfer(const StoppedGuest& guest, std::uint64_t source, bool is_short) {
  const GuestDescriptor descriptor{guest.task.tid, static_cast<int>(source)};
  const std::optional<struct stat> file = descriptor.status();
  if (!file) return;
  NoiseReport& noise = guest.recorder.steady->noise;
  if (is_random_device(*file)) {
    noise.add(Noise::kKernelFile, printable(link_target(descriptor.path())));
  } else if (S_ISREG(file->st_mode)) {
    note_generated_file(guest, descriptor.number);
  } else if (is_short) {
    noise.add(Noise::kShortTransfer);
  }
}

}  // namespace

void note_signal(const StoppedGuest& guest, const siginfo_t& info) {
  // The kernel names the writer itself as the sender of a SIGPIPE.
  const bool is_own =
      (info.si_code == SI_USER || info.si_code == SI_TKILL || info.si_code == SI_QUEUE) &&
      info.si_pid == raw(guest.task.process->pid);
  const bool is_verdict = info.si_signo == SIGSYS && info.si_code > 0;  // Of a seccomp filter.
  if (is_own || is_verdict) return;
  guest.recorder.steady->noise.add(Noise::kSignal, signal_name(info.si_signo));
}

void note_generated_file(const StoppedGuest& guest, int descriptor) {
  const std::filesystem::path file =
      link_target(GuestDescriptor{guest.task.tid, descriptor}.path());
  if (!changes_by_itself(file)) return;
  guest.recorder.steady->noise.add(Noise::kKernelFile, printable(without_ids(file)));
}

void note_noisy_call(const StoppedGuest& guest, const Call& call, std::int64_t result) {
  if (result < 0) return;
  NoiseReport& noise = guest.recorder.steady->noise;
  const auto is_short_of = [&](std::uint64_t count) { return std::cmp_less(result, count); };
  switch (call.number) {
    case SYS_getpid:
    case SYS_getppid:
    case SYS_gettid:
    case SYS_getpgrp:
    case SYS_getpgid:
    case SYS_getsid:
      return noise.add(Noise::kIds);
    case SYS_getitimer:
    case SYS_timer_gettime:
    case SYS_timerfd_gettime:
      return noise.add(Noise::kRealTime);
    case SYS_poll:
    case SYS_ppoll:
      if (depends_on_readiness(guest, call, result)) noise.add(Noise::kPolling);
      break;
    case SYS_select:
    case SYS_pselect6:
      if (static_cast<int>(call.args[0]) > 0) noise.add(Noise::kPolling);
      break;
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
      return noise.add(Noise::kPolling);
    case SYS_sendfile:
      if (result > 0) note_transfer(guest, call.args[1], is_short_of(call.args[3]));
      break;
    case SYS_splice:
      if (result > 0) note_transfer(guest, call.args[0], is_short_of(call.args[4]));
      break;
    default:
      break;
  }
}

}  // namespace drec
