#include "tracer/record/signals/signal_actions.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

namespace drec {

SignalActions SignalActions::inherited() {
  SignalActions inherited;
  for (int number = 1; number <= kLastSignal; ++number) {
    // Not through libc, which hides the signals that it uses itself.
    syscall(SYS_rt_sigaction, number, nullptr, &inherited.actions_[number - 1], sizeof(SignalSet));
  }
  inherited.follow_exec();
  return inherited;
}

SignalEffect SignalActions::effect_of(int number) const {
  if (of(number).handler == SignalAction::kIgnore) return SignalEffect::kNone;
  if (of(number).handler != SignalAction::kDefault) return SignalEffect::kRunsHandler;
  switch (number) {
    case SIGCHLD:
    case SIGCONT:
    case SIGURG:
    case SIGWINCH:
      return SignalEffect::kNone;
    case SIGSTOP:
    case SIGTSTP:
    case SIGTTIN:
    case SIGTTOU:
      return SignalEffect::kStops;
    default:
      return SignalEffect::kKills;
  }
}

SignalSet SignalActions::not_default() const {
  SignalSet signals = 0;
  for (int number = 1; number <= kLastSignal; ++number) {
    if (of(number).handler != SignalAction::kDefault) signals |= signal_bit(number);
  }
  return signals;
}

void SignalActions::follow_exec() {
  for (SignalAction& action : actions_) {
    action = {action.handler == SignalAction::kIgnore ? action.handler : SignalAction::kDefault};
  }
}

void SignalActions::follow_handler_entry(int number) {
  if ((of(number).flags & SA_RESETHAND) != 0) actions_[number - 1].handler = SignalAction::kDefault;
}

}  // namespace drec
