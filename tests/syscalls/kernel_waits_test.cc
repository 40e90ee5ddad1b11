// The rows of calls that wait, and of clocks and signals, against the running kernel.
#include <doctest/doctest.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/timex.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>
#include <ostream>

#include "tests/syscalls/kernel_probe.h"

namespace drec::test {
namespace {

using SignalMask = std::uint64_t;

// A signal arrives every few milliseconds, so every wait is interrupted.
struct InterruptedProbe : KernelProbe {
  InterruptedProbe() {
    struct sigaction action {};
    action.sa_handler = [](int) {};
    sigaction(SIGALRM, &action, &previous);
    call(SYS_setitimer, ITIMER_REAL, in_struct(itimerval{{0, 2000}, {0, 2000}}), out<itimerval>());
  }
  ~InterruptedProbe() {
    const itimerval off{};
    setitimer(ITIMER_REAL, &off, nullptr);
    sigaction(SIGALRM, &previous, nullptr);
  }

  template <typename... Arguments>
  std::uint64_t written_by(std::uint32_t number, Arguments... arguments) {
    const Probed probed = attempt(number, arguments...);
    CHECK(probed.result == -EINTR);
    return probed.written;
  }

  timespec* a_minute() { return in_struct(timespec{60, 0}); }

  struct sigaction previous {};
};

TEST_CASE_FIXTURE(InterruptedProbe, "an interrupted sleep writes the time left") {
  CHECK(written_by(SYS_nanosleep, a_minute(), out<timespec>()) == 16);
  CHECK(written_by(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, a_minute(), out<timespec>()) == 16);
  CHECK(written_by(SYS_clock_nanosleep, CLOCK_REALTIME, TIMER_ABSTIME,
                   in_struct(timespec{time(nullptr) + 60, 0}), out<timespec>()) == 0);
}

TEST_CASE_FIXTURE(InterruptedProbe, "an interrupted poll writes its events and its timeout") {
  const pollfd idle{open(SYS_eventfd2, 0, 0), POLLIN, -1};
  CHECK(written_by(SYS_poll, in_struct(idle), kGarbage | 1, -1) == 8);
  CHECK(written_by(SYS_ppoll, in_struct(idle), 1, a_minute(), in_struct(SignalMask{}), 8) == 24);
  CHECK(written_by(SYS_select, 1, in_struct(0L), nullptr, nullptr, a_minute()) == 16);
  CHECK(written_by(SYS_pselect6, 1, in_struct(0L), nullptr, nullptr, a_minute(), nullptr) == 16);
  CHECK(written_by(SYS_rt_sigsuspend, in_struct(SignalMask{}), 8) == 0);
}

TEST_CASE_FIXTURE(KernelProbe, "a poll with no time left writes nothing") {
  CHECK(call(SYS_ppoll, nullptr, 0, in_struct(timespec{}), nullptr, 8).written == 0);
}

TEST_CASE_FIXTURE(KernelProbe, "select's sets are as long as its count, in whole words") {
  const int ready = open(SYS_eventfd2, 1, 0);
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  const int high = open(SYS_dup2, ready, limit.rlim_max > 1100 ? 1100 : 100);

  std::string set((high / 64 + 1) * 8, '\0');
  set[high / 8] = static_cast<char>(1 << high % 8);
  struct MaskPack {
    SignalMask* mask;
    std::size_t size;
  };
  const Probed probed =
      call(SYS_pselect6, kGarbage | (high + 1), in(set), in(set), in(set),
           in_struct(timespec{60, 0}), in_struct(MaskPack{in_struct(SignalMask{}), 8}));
  CHECK(probed.written == 3 * set.size() + 16);
}

TEST_CASE_FIXTURE(KernelProbe, "epoll writes as many events as it returns") {
  const int poller = open(SYS_epoll_create1, 0);
  const int ready = open(SYS_eventfd2, 1, 0);
  call(SYS_epoll_ctl, poller, EPOLL_CTL_ADD, ready, in_struct(epoll_event{EPOLLIN, {}}));
  CHECK(call(SYS_epoll_wait, poller, out<epoll_event[4]>(), kGarbage | 4, 0).written == 12);
  call(SYS_epoll_pwait, poller, out<epoll_event>(), 1, 0, in_struct(SignalMask{}), 8);
  attempt(SYS_epoll_pwait2, poller, out<epoll_event>(), 1, in_struct(timespec{}), nullptr, 8);
  call(SYS_epoll_ctl, poller, EPOLL_CTL_DEL, ready, kGarbage);
}

TEST_CASE_FIXTURE(KernelProbe, "waiting for a child writes its status") {
  const auto start_child = [] {
    const pid_t child = fork();
    if (child == 0) _exit(3);
    return child;
  };
  call(SYS_wait4, start_child(), out<int>(), 0, out<rusage>());
  call(SYS_waitid, P_PID, start_child(), out<siginfo_t>(), WEXITED, out<rusage>());
  CHECK(attempt(SYS_wait4, getpid(), out<int>(), 0, out<rusage>()).written == 0);

  const Probed failed = attempt(SYS_waitid, P_PID, getpid(), out<siginfo_t>(), WEXITED, nullptr);
  CHECK(failed.result == -ECHILD);
  CHECK(failed.written > 0);
}

TEST_CASE_FIXTURE(KernelProbe, "some futex operations write") {
  CHECK(attempt(SYS_futex, in_struct(0), FUTEX_WAIT_PRIVATE, 0, in_struct(timespec{})).written ==
        0);
  call(SYS_futex, out<int>(), FUTEX_WAKE_OP_PRIVATE, 1, 1, in_struct(0),
       FUTEX_OP(FUTEX_OP_SET, 7, FUTEX_OP_CMP_EQ, 0));
  int* lock = in_struct(0);
  for (const int operation : {FUTEX_LOCK_PI, FUTEX_TRYLOCK_PI}) {
    call(SYS_futex, lock, kGarbage | operation, 0, nullptr);
    CHECK(*lock == gettid());
    call(SYS_futex, lock, FUTEX_UNLOCK_PI);
  }
}

TEST_CASE_FIXTURE(KernelProbe, "clocks and timers fill their structs") {
  CHECK(call(SYS_clock_gettime, CLOCK_MONOTONIC, out<timespec>()).written == 16);
  call(SYS_clock_getres, CLOCK_MONOTONIC, out<timespec>());
  call(SYS_gettimeofday, out<timeval>(), out<struct timezone>());
  call(SYS_time, out<time_t>());
  call(SYS_times, out<tms>());
  call(SYS_getitimer, ITIMER_PROF, out<itimerval>());
  attempt(SYS_adjtimex, in_struct(timex{}));  // With no modes it only reads.

  sigevent silent{};
  silent.sigev_notify = SIGEV_NONE;
  int* timer = out<int>();
  call(SYS_timer_create, CLOCK_MONOTONIC, in_struct(silent), timer);
  const itimerspec later{{}, {60, 0}};
  call(SYS_timer_settime, *timer, 0, in_struct(later), out<itimerspec>());
  call(SYS_timer_gettime, *timer, out<itimerspec>());
  call(SYS_timer_delete, *timer);

  const int descriptor = open(SYS_timerfd_create, CLOCK_MONOTONIC, 0);
  call(SYS_timerfd_settime, descriptor, 0, in_struct(later), out<itimerspec>());
  call(SYS_timerfd_gettime, descriptor, out<itimerspec>());
}

TEST_CASE_FIXTURE(KernelProbe, "signal sets have the kernel's size") {
  const SignalMask wanted = 1 << (SIGUSR1 - 1);
  auto* previous = out<SignalMask>();
  call(SYS_rt_sigprocmask, SIG_BLOCK, in_struct(wanted), previous, 8);
  siginfo_t info{};
  info.si_code = SI_QUEUE;
  call(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGUSR1, in_struct(info));
  CHECK(call(SYS_rt_sigpending, out(8), 8).written == 8);
  CHECK(call(SYS_rt_sigpending, out(3), 3).written == 3);
  call(SYS_rt_sigtimedwait, in_struct(wanted), out<siginfo_t>(), in_struct(timespec{}), 8);
  call(SYS_rt_sigprocmask, SIG_SETMASK, previous, nullptr, 8);

  CHECK(call(SYS_rt_sigaction, SIGUSR1, nullptr, out(32), 8).written == 32);
  call(SYS_sigaltstack, nullptr, out<stack_t>());
  open(SYS_signalfd4, -1, in_struct(wanted), 8, 0);
}

}  // namespace
}  // namespace drec::test
