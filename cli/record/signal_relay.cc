#include "cli/record/signal_relay.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <thread>

#include "cli/record/stop_watcher.h"

namespace drec::cli {
namespace {

using Clock = std::chrono::steady_clock;

// When the kernel sends one of these, it means this process: a fault, or a limit on its time.
constexpr std::array kAimedAtDrec = {SIGSEGV, SIGBUS,  SIGILL,  SIGFPE,    SIGTRAP,
                                     SIGSYS,  SIGXCPU, SIGALRM, SIGVTALRM, SIGPROF};

// A terminal sends these to its foreground process group.
constexpr std::array kFromTerminal = {SIGINT, SIGQUIT, SIGTSTP, SIGWINCH};

// A terminal that hangs up sends these to the leader of its session alone.
constexpr std::array kFromHangUp = {SIGHUP, SIGCONT};

constexpr std::array kAskToEnd = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

constexpr pid_t kReaped = 0;

std::atomic<pid_t> first_process{kReaped};
std::atomic<pid_t> latest_watcher{-1};
std::atomic<bool> handled_sigcont{false};
std::atomic<bool> asked_to_end{false};
std::atomic<bool> asked_to_stop{false};

bool is_among(const auto& numbers, int number) {
  return std::ranges::find(numbers, number) != numbers.end();
}

bool was_sent_by_process(const siginfo_t& info) {
  return info.si_code == SI_USER || info.si_code == SI_QUEUE || info.si_code == SI_TKILL;
}

bool can_wait_for(pid_t pid, int kinds) {
  siginfo_t ignored{};
  return pid > 0 && waitid(P_PID, pid, &ignored, WEXITED | WNOHANG | WNOWAIT | kinds) == 0;
}

// __WCLONE leaves out the children that drec inherited, but never a process that it traces.
bool is_recorded(pid_t pid) { return can_wait_for(pid, __WCLONE); }

// Once it has been reaped, its pid may be another process's.
bool guest_exists(pid_t guest) { return can_wait_for(guest, __WALL); }

bool came_from_within(const siginfo_t& info, pid_t guest) {
  if (!was_sent_by_process(info)) return false;
  // SIGPIPE and SIGXFSZ name the writer as their sender.
  const pid_t sender = info.si_pid;
  return (sender == guest && guest != kReaped) || sender == getpid() || sender == latest_watcher ||
         is_recorded(sender);
}

bool is_meant_for_guest(const siginfo_t& info, pid_t guest) {
  if (was_sent_by_process(info)) return true;
  if (is_among(kFromHangUp, info.si_signo)) return getsid(0) == getpid();
  // In drec's place the guest would lead the group, and so could not have left it.
  return is_among(kFromTerminal, info.si_signo) && getpgrp() == getpid() &&
         getpgid(guest) != getpid();
}

// Only a queued signal may keep its sender's name, along with its value.
void pass_on(const siginfo_t& info, pid_t guest) {
  if (info.si_code == SI_QUEUE) {
    syscall(SYS_rt_sigqueueinfo, guest, info.si_signo, &info);
  } else {
    kill(guest, info.si_signo);
  }
}

void act_on(const siginfo_t& info) {
  const pid_t guest = first_process;
  if (came_from_within(info, guest)) return;
  if (!guest_exists(guest)) {
    if (is_among(kAskToEnd, info.si_signo)) asked_to_end = true;
    if (info.si_signo == SIGTSTP || info.si_signo == SIGCONT) {
      asked_to_stop = info.si_signo == SIGTSTP;
    }
  } else if (is_meant_for_guest(info, guest)) {
    pass_on(info, guest);
  }
}

// abort() needs no case here: when a handler returns, it raises SIGABRT again without one.
void relay(int number, siginfo_t* info, void* /*context*/) {
  const int saved = errno;
  if (!was_sent_by_process(*info) && is_among(kAimedAtDrec, number)) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  } else {
    act_on(*info);
  }
  if (number == SIGCONT) handled_sigcont = true;
  errno = saved;
}

// The library's threads block every signal. This lets one take effect, if it is pending.
void admit(int number) {
  sigset_t only;
  sigset_t before;
  sigemptyset(&only);
  sigaddset(&only, number);
  pthread_sigmask(SIG_UNBLOCK, &only, &before);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

// It is raised before the handler goes. If the same signal from outside then stops drec first, the
// SIGCONT after that discards this one.
void stop_by(int number) {
  std::raise(number);
  if (number == SIGSTOP) return;
  const struct sigaction by_default {};
  struct sigaction before {};
  sigaction(number, &by_default, &before);
  admit(number);
  sigaction(number, &before, nullptr);
}

// `fg` sends SIGCONT to the guest as well. If drec's copy arrives before the guest runs, the kernel
// merges the two. None comes if drec could not stop, as the first process of a container cannot.
void wait_for_sigcont_to_be_relayed() {
  const Clock::time_point limit = Clock::now() + std::chrono::milliseconds{250};
  while (!handled_sigcont && Clock::now() < limit) {
    std::this_thread::sleep_for(std::chrono::microseconds{100});
  }
  admit(SIGCONT);  // In case drec was started with it blocked.
}

}  // namespace

SignalRelay::SignalRelay(int guest_pid, std::optional<std::chrono::nanoseconds> timeout)
    : timeout_(timeout) {
  first_process = guest_pid;
  asked_to_end = false;
  asked_to_stop = false;
  struct sigaction action {};
  action.sa_sigaction = relay;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigfillset(&action.sa_mask);  // Nested handlers would pass signals on in reverse.
  for (int number = 1; number <= SIGRTMAX; ++number) {
    struct sigaction before {};
    if (number == SIGCHLD || sigaction(number, nullptr, &before) != 0) continue;
    if (before.sa_handler != SIG_IGN && sigaction(number, &action, nullptr) == 0) {
      replaced_.emplace_back(number, before);
    }
  }
}

SignalRelay::~SignalRelay() {
  for (const auto& [number, before] : replaced_) sigaction(number, &before, nullptr);
}

void SignalRelay::stop_with_guest(int number) const {
  if (const pid_t guest = first_process; guest != kReaped) stop(number, guest);
}

bool SignalRelay::linger() const {
  first_process = kReaped;
  if (asked_to_stop.exchange(false)) stop(SIGTSTP, std::nullopt);
  return !asked_to_end;
}

void SignalRelay::stop(int number, std::optional<int> guest_pid) const {
  const StopWatcher watcher{guest_pid, time_left()};
  latest_watcher = watcher.pid();
  admit(SIGCONT);  // Stopping would discard one that has yet to be passed on.
  if (watcher.stop_is_over()) return;
  handled_sigcont = false;
  stop_by(number);
  wait_for_sigcont_to_be_relayed();
}

std::optional<std::chrono::nanoseconds> SignalRelay::time_left() const {
  if (!timeout_) return std::nullopt;
  return *timeout_ - (Clock::now() - start_);
}

}  // namespace drec::cli
