#include "tracer/record/signals/signal_hold.h"

#include <algorithm>

#include "base/error.h"
#include "tracer/control/injector.h"
#include "tracer/control/pending_signals.h"
#include "tracer/record/signals/signal_delivery.h"
#include "tracer/record/supervised_call.h"

namespace drec {
namespace {

// Those of a user or a harness that wants the guest to react. They do not wait their turn.
SignalSet urgent_signals(const RecordedTask& task) {
  SignalSet urgent = 0;
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP}) {
    if (task.signal_actions->effect_of(number) != SignalEffect::kNone) urgent |= signal_bit(number);
  }
  return urgent;
}

// A timer that ticks again during a hold has two handlers run with nothing between them. If that
// always happened, a guest that switches its own threads at each tick would starve every other one.
// So now and then the two merge, as they would have in the kernel's queue.
Result<> maybe_merge_with_pending(StoppedGuest& guest, siginfo_t& held) {
  constexpr unsigned kOneIn = 4;
  const bool is_from_timer = held.si_code == SI_TIMER;
  const bool can_merge = (is_from_timer || held.si_code == SI_KERNEL) &&
                         held.si_signo < SignalActions::kFirstQueuedSignal;
  if (!can_merge || guest.task.chance() % kOneIn != 0 ||
      (DREC_TRY(pending_signals(guest.stopped)) & signal_bit(held.si_signo)) == 0) {
    return {};
  }
  const auto next = DREC_TRY(Injector{guest.stopped}.take_pending_signal(held.si_signo));
  if (!next) return {};
  if (next->si_code != held.si_code || (is_from_timer && next->si_timerid != held.si_timerid)) {
    return put_signal_back(guest, *next);
  }
  if (is_from_timer) held.si_overrun += 1 + next->si_overrun;
  return {};
}

}  // namespace

Result<int> hold_signal(StoppedGuest& guest, const siginfo_t& info) {
  RecordedTask& task = guest.task;
  const bool is_urgent = task.signal_actions->effect_of(info.si_signo) == SignalEffect::kKills ||
                         (urgent_signals(task) & signal_bit(info.si_signo)) != 0;
  if (task.held && info.si_signo != SIGKILL) {
    std::vector<siginfo_t>& later = task.held->later;
    if (std::ranges::count(later, info.si_signo, &siginfo_t::si_signo) == 0) later.push_back(info);
    if (is_urgent) task.held->approach.hurry();
    DREC_TRY(guest.stopped.set_blocked_signals(mask_with_hold(guest)));
    return 0;
  }
  task.held = HeldSignal{info, Approach{guest.space.positions.next_affordable()}};
  if (is_urgent) task.held->approach.hurry();
  guest.recorder.cores.share(task.tid,
                             guest.space.domain.get());  // About a dozen stops are to come.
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
  return release_at_position(guest);
}

Result<int> release_at_position(StoppedGuest& guest) {
  DREC_TRY(guest.task.held->approach.take_position(guest.stopped, guest.space));
  DREC_TRY(maybe_merge_with_pending(guest, guest.task.held->info));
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
  SignalSet added = task.respite ? task.respite->signals : 0;
  if (task.held) {
    added = ~urgent_signals(task);
    for (const siginfo_t& later : task.held->later) added |= signal_bit(later.si_signo);
  }
  return guest.blocked_signals() | (added & ~kTrapSignals);
}

std::optional<std::chrono::steady_clock::time_point> end_of_hold(const RecordedTask& task) {
  if (!std::holds_alternative<InGuest>(task.activity)) return std::nullopt;
  if (task.respite) return task.respite->end;
  if (task.is_stepping()) return std::nullopt;
  if (task.held) return task.held->approach.wake();
  return task.preemption ? std::optional{task.preemption->wake()} : std::nullopt;
}

}  // namespace drec
