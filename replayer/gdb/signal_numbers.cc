#include "replayer/gdb/signal_numbers.h"

#include <algorithm>
#include <array>
#include <csignal>

namespace drec::gdb {
namespace {

// In gdb's order, from 1. A zero stands for one that Linux lacks.
constexpr std::array kClassicSignals{
    SIGHUP,  SIGINT,    SIGQUIT, SIGILL,   SIGTRAP, SIGABRT, 0,       SIGFPE,
    SIGKILL, SIGBUS,    SIGSEGV, SIGSYS,   SIGPIPE, SIGALRM, SIGTERM, SIGURG,
    SIGSTOP, SIGTSTP,   SIGCONT, SIGCHLD,  SIGTTIN, SIGTTOU, SIGIO,   SIGXCPU,
    SIGXFSZ, SIGVTALRM, SIGPROF, SIGWINCH, 0,       SIGUSR1, SIGUSR2, SIGPWR};

}  // namespace

GdbSignal to_gdb_signal(int linux_number) {
  // The real-time signals were added in three goes.
  if (linux_number == 32) return GdbSignal{77};
  if (linux_number >= 33 && linux_number <= 63) return static_cast<GdbSignal>(linux_number + 12);
  if (linux_number == 64) return GdbSignal{78};
  const auto* classic = std::ranges::find(kClassicSignals, linux_number);
  if (linux_number == 0 || classic == kClassicSignals.end()) return GdbSignal::kUnknown;
  return static_cast<GdbSignal>(classic - kClassicSignals.begin() + 1);
}

}  // namespace drec::gdb
