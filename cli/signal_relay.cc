#include "cli/signal_relay.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>

namespace drec::cli {
namespace {

// By default these stop, continue or do nothing, or else they cannot be caught.
constexpr std::array kLeftAlone = {SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU,
                                   SIGCONT, SIGCHLD, SIGURG,  SIGWINCH};

// When the kernel sends one of these, it means this process: a fault, or a limit on its time.
constexpr std::array kAimedAtDrec = {SIGSEGV, SIGBUS,  SIGILL,  SIGFPE,    SIGTRAP,
                                     SIGSYS,  SIGXCPU, SIGALRM, SIGVTALRM, SIGPROF};

std::atomic<pid_t> guest{0};

bool is_among(const auto& numbers, int number) {
  return std::ranges::find(numbers, number) != numbers.end();
}

bool was_sent_by_process(const siginfo_t& info) {
  return info.si_code == SI_USER || info.si_code == SI_QUEUE || info.si_code == SI_TKILL;
}

bool is_meant_for_guest(const siginfo_t& info) {
  // SIGPIPE and SIGXFSZ name the writer as their sender.
  if (was_sent_by_process(info)) return info.si_pid != guest && info.si_pid != getpid();
  // A terminal that hangs up tells only the leader of its session.
  return info.si_signo == SIGHUP && getsid(0) == getpid();
}

// Once the guest has been reaped, its pid may be another process's.
bool guest_exists() {
  siginfo_t ignored{};
  return waitid(P_PID, guest, &ignored, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

// abort() needs no case here: when a handler returns, it raises SIGABRT again without one.
void relay(int number, siginfo_t* info, void* /*context*/) {
  const int saved = errno;
  if (!was_sent_by_process(*info) && is_among(kAimedAtDrec, number)) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  } else if (is_meant_for_guest(*info) && guest_exists()) {
    kill(guest, number);
  }
  errno = saved;
}

}  // namespace

SignalRelay::SignalRelay(int guest_pid) {
  guest = guest_pid;
  struct sigaction action {};
  action.sa_sigaction = relay;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (int number = 1; number <= SIGRTMAX; ++number) {
    struct sigaction before {};
    if (is_among(kLeftAlone, number) || sigaction(number, nullptr, &before) != 0) continue;
    if (before.sa_handler != SIG_IGN && sigaction(number, &action, nullptr) == 0) {
      replaced_.emplace_back(number, before);
    }
  }
}

SignalRelay::~SignalRelay() {
  for (const auto& [number, before] : replaced_) sigaction(number, &before, nullptr);
}

}  // namespace drec::cli
