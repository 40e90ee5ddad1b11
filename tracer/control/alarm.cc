#include "tracer/control/alarm.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <bit>

#include "base/error.h"
#include "base/kernel_features.h"

namespace drec {
namespace {

// It fits the one argument that the child gets.
struct AlarmBriefing {
  int timer;
  pid_t parent;
};

// It shares the supervisor's memory, errno included, and its descriptors. So it keeps no pipe open
// and no page copied, but may make only calls that cannot fail. Its signals are blocked.
int ring_at_each_expiry(void* argument) {
  const auto [timer, parent] = std::bit_cast<AlarmBriefing>(argument);
  syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
  if (syscall(SYS_getppid) != parent) return 1;
  const long self = syscall(SYS_getpid);
  for (std::uint64_t expiries = 0;;) {
    if (syscall(SYS_read, timer, &expiries, sizeof expiries) < 0) return 1;
    syscall(SYS_kill, self, SIGSTOP);
  }
}

// struct sched_attr, which older headers lack.
struct SchedulingAttributes {
  std::uint32_t size = sizeof(SchedulingAttributes), policy = 0;
  std::uint64_t flags = 0;
  std::int32_t nice = 0;
  std::uint32_t priority = 0;
  std::uint64_t runtime = 0, deadline = 0, period = 0;
};

// A thread that wakes waits milliseconds for a computing guest to leave its core, unless it has
// asked for shorter slices than that (Linux 6.12). Its share of the core stays the same.
void ask_for_short_slices() {
  if (!may_use(KernelFeature::kShortSlices)) return;
  SchedulingAttributes attributes;
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  attributes.runtime = 100'000;  // The least, in nanoseconds.
  if (attributes.policy == SCHED_OTHER) syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

Result<> Alarm::set(Clock::time_point when) {
  // One that rings in vain costs less than one that is cancelled and set again many times.
  if (when >= when_) return {};
  DREC_TRY(prepare());
  when_ = when;
  constexpr std::int64_t kPerSecond = 1'000'000'000;
  const std::int64_t count =
      std::max<std::int64_t>(std::chrono::nanoseconds{when.time_since_epoch()}.count(), 1);
  const itimerspec expiry{{}, {count / kPerSecond, count % kPerSecond}};
  if (timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &expiry, nullptr) != 0) {
    return system_failure("set a timer");
  }
  return {};
}

void Alarm::ring() const {
  const itimerspec long_ago{{}, {0, 1}};
  timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &long_ago, nullptr);
}

bool Alarm::absorb(TaskChange& change) {
  auto* stopped = std::get_if<TaskStopped>(&change);
  if (!child_ || tid_of(change) != child_->pid()) return false;
  if (stopped == nullptr) child_->note_reaped();
  when_ = kNever;
  if (stopped == nullptr || !std::move(stopped->task).resume(Until::kSignal)) child_.reset();
  return true;
}

Result<> Alarm::start() {
  if (!timer_) timer_ = Descriptor{timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)};
  if (!timer_) return system_failure("create a timer");
  ask_for_short_slices();  // The child inherits them.
  stack_ = std::make_unique<Stack>();
  const int pid = clone(ring_at_each_expiry, stack_->bytes.end(), CLONE_VM | CLONE_FILES | CLONE_FS,
                        std::bit_cast<void*>(AlarmBriefing{timer_.get(), getpid()}));
  if (pid < 0) return system_failure("start a process");
  child_.emplace(LiveTid{pid});
  if (ptrace(PTRACE_SEIZE, pid, nullptr, long{PTRACE_O_EXITKILL}) != 0) {
    return system_failure("trace drec's own timer");
  }
  return {};
}

}  // namespace drec
