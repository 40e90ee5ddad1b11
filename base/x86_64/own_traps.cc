#include "base/x86_64/own_traps.h"

#include <asm/prctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <mutex>

#include "base/kernel_features.h"

namespace drec {
namespace {

// Setting and lifting the traps costs about as much as this many stops save.
constexpr int kStopsWorthTraps = 3;

struct ThreadTraps {
  bool allowed = false;
  volatile std::sig_atomic_t counter = 0;
  volatile std::sig_atomic_t cpuid = 0;
  volatile std::sig_atomic_t stops_since_lift = 0;
};
constinit thread_local ThreadTraps traps;

std::mutex handler_mutex;
unsigned handler_users = 0;
struct sigaction program_action {};

// The instruction runs again afterwards, so a real fault comes back, and then ends the process.
void handle_fault(int number, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  if (info->si_code == SI_KERNEL && traps.counter != 0) {
    OwnTraps::lift();
  } else if (program_action.sa_handler != SIG_DFL) {
    program_action.sa_sigaction(number, info, context);
  } else {
    std::signal(number, SIG_DFL);
    if (info->si_code <= 0) std::raise(number);
  }
  errno = saved_errno;
}

struct sigaction current_action() {
  struct sigaction action {};
  sigaction(SIGSEGV, nullptr, &action);
  return action;
}

bool install_handler() {
  struct sigaction action = current_action();
  if (action.sa_sigaction == handle_fault) return true;
  if (action.sa_handler == SIG_IGN || (action.sa_flags & SA_RESETHAND) != 0) return false;
  program_action = action;
  action.sa_sigaction = handle_fault;
  action.sa_flags |= SA_SIGINFO;
  return sigaction(SIGSEGV, &action, nullptr) == 0;
}

void change_mask(int how) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGSEGV);
  pthread_sigmask(how, &only, nullptr);
}

void trap_cpuid(bool wanted) {
  traps.cpuid = wanted ? 1 : 0;
  syscall(SYS_arch_prctl, ARCH_SET_CPUID, wanted ? 0 : 1);
}

}  // namespace

OwnTraps::OwnTraps(bool is_allowed) {
  const std::lock_guard lock{handler_mutex};
  if (!is_allowed || !may_use(KernelFeature::kOwnTraps) || !install_handler()) return;
  ++handler_users;
  traps.allowed = true;
  change_mask(SIG_UNBLOCK);
}

OwnTraps::~OwnTraps() {
  if (!traps.allowed) return;
  lift();
  traps.allowed = false;
  change_mask(SIG_BLOCK);
  const std::lock_guard lock{handler_mutex};
  if (--handler_users == 0 && current_action().sa_sigaction == handle_fault) {
    sigaction(SIGSEGV, &program_action, nullptr);
  }
}

bool OwnTraps::are_set() { return traps.counter != 0; }

void OwnTraps::expect_stops() {
  if (!traps.allowed || traps.counter != 0) return;
  traps.counter = 1;
  prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
}

OwnTraps::CounterAccess::CounterAccess() {
  if (traps.counter != 0) prctl(PR_SET_TSC, PR_TSC_ENABLE);
}

OwnTraps::CounterAccess::~CounterAccess() {
  if (traps.counter != 0) prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
}

void OwnTraps::note_stop(bool guest_traps_cpuid) {
  if (!traps.allowed) return;
  if (traps.counter == 0) {
    traps.stops_since_lift = traps.stops_since_lift + 1;
    if (traps.stops_since_lift < kStopsWorthTraps) return;
    expect_stops();
  }
  if (guest_traps_cpuid != (traps.cpuid != 0)) trap_cpuid(guest_traps_cpuid);
}

void OwnTraps::lift() {
  if (traps.counter == 0) return;
  if (traps.cpuid != 0) trap_cpuid(false);
  prctl(PR_SET_TSC, PR_TSC_ENABLE);
  traps.counter = 0;
  traps.stops_since_lift = 0;
}

}  // namespace drec
