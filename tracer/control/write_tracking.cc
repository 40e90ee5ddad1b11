#include "tracer/control/write_tracking.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

#include "base/error.h"
#include "base/kernel_features.h"
#include "tracer/control/injector.h"

namespace drec {
namespace {

Descriptor open_pidfd(LiveTid task) {
  constexpr int kAnyThread = O_EXCL;  // PIDFD_THREAD of Linux 6.9. Without it, the first one only.
  if (may_use(KernelFeature::kThreadPidfd)) {
    Descriptor pidfd{static_cast<int>(syscall(SYS_pidfd_open, raw(task), kAnyThread))};
    if (pidfd) return pidfd;
  }
  return Descriptor{static_cast<int>(syscall(SYS_pidfd_open, raw(task), 0))};
}

}  // namespace

Result<std::optional<WriteTracker>> start_write_tracking(StoppedTask& task) {
  if (!may_use(KernelFeature::kWriteTracking) || !may_use(KernelFeature::kPagemapScan)) {
    return std::optional<WriteTracker>{};
  }
  const Descriptor pidfd = open_pidfd(task.tid());
  if (!pidfd) return std::optional<WriteTracker>{};

  // A userfaultfd belongs to the address space that made it. This kind needs no privilege.
  Injector injector{task};
  const std::int64_t number =
      DREC_TRY(injector.attempt(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY));
  if (is_error(number)) return std::optional<WriteTracker>{};
  Descriptor userfaultfd{static_cast<int>(syscall(SYS_pidfd_getfd, pidfd.get(), number, 0))};
  DREC_TRY(injector.require("close a descriptor in the guest", SYS_close, number));
  if (!userfaultfd) return std::optional<WriteTracker>{};
  return WriteTracker::adopt(std::move(userfaultfd), task.tid());
}

}  // namespace drec
