#include "tracer/record/signals/signal_hold.h"

#include <algorithm>

#include "base/error.h"
#include "tracer/control/injector.h"
#include "tracer/record/signals/signal_delivery.h"
#include "tracer/record/supervised_call.h"

namespace drec {

Result<int> hold_signal(StoppedGuest& guest, const siginfo_t& info) {
  if (guest.task.held && info.si_signo != SIGKILL) {
    std::vector<siginfo_t>& later = guest.task.held->later;
    if (std::ranges::count(later, info.si_signo, &siginfo_t::si_signo) == 0) later.push_back(info);
    return 0;
  }
  // The last position has no next one to be spaced from.
  const bool kills = guest.task.signal_actions.effect_of(info.si_signo) == SignalEffect::kKills;
  const auto start = kills ? Approach::Clock::now() : guest.space.positions.next_affordable();
  guest.task.held = HeldSignal{info, Approach{start}};
  guest.recorder.cores.share();       // About a dozen stops are to come.
  guest.space.stream.request_stop();  // A call could show the mask, or sleep under it.
  DREC_TRY(guest.stopped.set_blocked_signals(mask_with_hold(guest)));
  return continue_hold(guest);
}

Result<int> continue_hold(StoppedGuest& guest) {
  if (const auto call = guest.space.runtime.find_call(DREC_TRY(guest.stopped.registers()))) {
    DREC_TRY(take_over_at_signal(guest, *call));
    return release_at_event(guest);
  }
  if (!DREC_TRY(guest.task.held->approach.advance(guest.stopped, guest.space))) return 0;
  DREC_TRY(guest.task.held->approach.take_position(guest.stopped, guest.space));
  return release_at_event(guest);
}

Result<int> release_at_event(StoppedGuest& guest) {
  if (!guest.task.held) return 0;
  const HeldSignal held = *std::exchange(guest.task.held, std::nullopt);
  const siginfo_t& info = held.info;
  for (const siginfo_t& later : held.later) DREC_TRY(put_signal_back(guest, later));
  DREC_TRY(guest.stopped.set_blocked_signals(guest.blocked_signals()));
  if (info.si_signo != SIGKILL) DREC_TRY(Injector{guest.stopped}.stop_for_signal(info));
  // The handler of a fault may have begun meanwhile. The kernel then queues the signal again.
  if ((guest.blocked_signals() & signal_bit(info.si_signo)) != 0) return info.si_signo;
  return deliver_at_event(guest, info);
}

Result<bool> offer_respite(StoppedGuest& guest) {
  RecordedTask& task = guest.task;
  task.storm.note_free();
  const SignalSet signals = task.storm.raging() & ~guest.blocked_signals() & ~kTrapSignals;
  if (signals == 0 || task.held) return false;
  task.respite = Respite{signals, task.storm.end_of_respite()};
  guest.space.runtime.shared().task.respite = task.storm.source();
  DREC_TRY(guest.stopped.set_blocked_signals(mask_with_hold(guest)));
  return true;
}

Result<> end_respite(StoppedGuest& guest) {
  if (!std::exchange(guest.task.respite, std::nullopt)) return {};
  guest.space.runtime.shared().task.respite = RespiteFrom::kNothing;
  guest.task.storm.note_free();
  return guest.stopped.set_blocked_signals(mask_with_hold(guest));
}

SignalSet mask_with_hold(const StoppedGuest& guest) {
  const RecordedTask& task = guest.task;
  return guest.blocked_signals() | (task.held ? ~kTrapSignals : 0) |
         (task.respite ? task.respite->signals : 0);
}

std::optional<std::chrono::steady_clock::time_point> end_of_hold(const RecordedTask& task) {
  if (!std::holds_alternative<InGuest>(task.activity)) return std::nullopt;
  if (task.respite) return task.respite->end;
  if (task.held && !task.held->approach.is_stepping()) return task.held->approach.wake();
  return std::nullopt;
}

}  // namespace drec
