#include "tracer/record/interruptions/continuation.h"

#include <sys/socket.h>
#include <sys/syscall.h>

#include <utility>

#include "base/error.h"
#include "preload/images.h"
#include "tracer/control/pending_signals.h"
#include "tracer/record/domains/sleeping_calls.h"
#include "tracer/record/interruptions/awaited_count.h"
#include "tracer/record/interruptions/rest_of_call.h"
#include "tracer/record/interruptions/time_left.h"
#include "tracer/record/steady/short_transfers.h"

namespace drec {
namespace {

using Stage = Continuation::Stage;

constexpr SignalSet kAllSignals = ~SignalSet{0};
constexpr CallEnd kGoesOn = std::nullopt;

void send_to_gate(StoppedGuest& guest, const InCall& call, const Call& issued) {
  guest.stopped.set_registers(
      issuing(call.site.registers, issued, runtime_landmarks().guest_syscall));
}

// A close that fails has still closed, and a new program or task would inherit drec's mask.
bool can_go_on(Handling handling) {
  return handling != Handling::kClose && handling != Handling::kExec &&
         handling != Handling::kNewTask;
}

// The kernel keeps an ignored signal that is blocked. Unblocked, it ends a wait natively too.
bool unblocked_a_pending_signal(const StoppedGuest& guest, const InCall& call) {
  const SignalSet kept = call.continuation.start.pending_signals & guest.blocked_signals();
  return call.row->timeout.needs_start() &&
         (kept & ~temporary_mask(guest, call).value_or(kAllSignals)) != 0;
}

// Spares most short results the two stops that would settle it.
Result<bool> may_have_been_woken(StoppedGuest& guest) {
  const SignalSet waking =
      (ignored_signals(guest) & ~guest.blocked_signals()) | signal_bit(SIGCONT);
  return (DREC_TRY(pending_signals(guest.stopped)) & waking) != 0;
}

// No stop for a signal follows if drec has woken the call, or if another thread takes the signal.
bool may_be_woken_unseen(const StoppedGuest& guest, const InCall& call, std::int64_t result) {
  constexpr int kMostTimes = 10'000;  // A file may also give EINTR of its own accord.
  const Continuation& state = call.continuation;
  if (result < 0 && state.times_woken_unseen == kMostTimes) return false;
  if (guest.task.stops_in_doubt > 0 || call.attempts.after_wait) return true;
  const bool moves_bytes = call.row->partial.kind == rows::PartialResult::Kind::kBytes;
  if (guest.task.steady && (result < 0 || moves_bytes)) return true;  // Whatever has ended it.
  const bool wants_all =
      call.row->operands[0].is_payload || !moves_bytes || (transfer_flags(call) & MSG_WAITALL) != 0;
  return guest.task.process->threads.size() > 1 && (result < 0 || wants_all);
}

// The next stop tells why the call returned: it is a signal's, or the entry of a needless call.
CallEnd hold_in_doubt(StoppedGuest& guest, InCall& call, std::int64_t result) {
  call.interruption = result;
  call.continuation.stage = Stage::kInDoubt;
  call.continuation.may_be_woken_unseen = may_be_woken_unseen(guest, call, result);
  send_to_gate(guest, call, {SYS_getpid});
  return kGoesOn;
}

// Between two issues the guest believes itself in the call, so no signal may arrive there: the
// call's own mask might block it, or the call accept it.
Result<> issue_again(StoppedGuest& guest, InCall& call, SignalSet blocked_too) {
  Continuation& state = call.continuation;
  if (!state.own_mask) state.own_mask = DREC_TRY(guest.stopped.blocked_signals());
  DREC_TRY(guest.stopped.set_blocked_signals(kAllSignals));
  state.mask_at_entry = *state.own_mask | blocked_too;
  state.stage = Stage::kEntering;
  send_to_gate(guest, call, call.issued);
  return {};
}

Result<CallEnd> issue_next_piece(StoppedGuest& guest, InCall& call) {
  const std::optional<Call> piece = next_piece(guest, call);
  if (!piece) return call.interruption;
  call.issued = *piece;
  if (call.continuation.pieces->is_optional) start_patience(guest, call);
  DREC_TRY(issue_again(guest, call, ignored_signals(guest)));
  return kGoesOn;
}

Result<CallEnd> follow_piece(StoppedGuest& guest, InCall& call, std::int64_t result) {
  Pieces& pieces = *call.continuation.pieces;
  pieces.give_up_at.reset();
  if (is_waiting_for_room(call)) return hold_in_doubt(guest, call, *call.interruption);
  pieces.last_result = result;
  if (result == -EAGAIN && guest.task.steady && wait_for_room(guest, call)) {
    DREC_TRY(issue_again(guest, call, ignored_signals(guest)));
    return kGoesOn;
  }
  if (result > 0) DREC_TRY(count_piece(guest, call, result));
  call.interruption = pieces.done;
  if (pieces.done >= pieces.wanted) return call.interruption;
  if (std::cmp_equal(result, pieces.asked)) return issue_next_piece(guest, call);
  // After a part of its work, a call keeps quiet about an error.
  if (result <= 0 && result != -EINTR && !is_restart(result)) return call.interruption;
  return hold_in_doubt(guest, call, *call.interruption);
}

// The kernel hands out the lowest pending number first. In a storm that is always the ignored one,
// and another signal gets its turn only if the call's own mask blocks those.
Result<> let_other_signals_through(StoppedGuest& guest, InCall& call, SignalSet mask) {
  constexpr int kPatience = 8;
  constexpr std::size_t kScratchOffset = 128;  // Behind the time left.
  mask |= ignored_signals(guest);
  if ((DREC_TRY(pending_signals(guest.stopped)) & ~mask) == 0) return {};
  if (++call.continuation.times_overtaken < kPatience) return {};
  GuestAddress placed = guest.place_for_call(bytes_of(mask), kScratchOffset);
  if (call.row->mask.is_indirect) {
    const Range address_and_size{placed, sizeof mask};
    placed = guest.place_for_call(bytes_of(address_and_size), kScratchOffset + sizeof mask);
  }
  call.issued.args[call.row->mask.argument] = placed.value();
  return {};
}

Result<> wait_again(StoppedGuest& guest, InCall& call) {
  const bool time_is_up = DREC_TRY(shorten_timeout(guest, call));
  if (time_is_up) {
    // With a signal pending, ppoll and pselect would not even take their last look.
    if (call.row->mask.argument != rows::kNoArgument) call.issued.args[call.row->mask.argument] = 0;
    return issue_again(guest, call, kAllSignals);
  }
  const std::optional<SignalSet> temporary = temporary_mask(guest, call);
  if (!temporary) return issue_again(guest, call, ignored_signals(guest));
  // A handler's mask and frame derive from both masks of such a call, so they stay if they can.
  DREC_TRY(let_other_signals_through(guest, call, *temporary));
  return issue_again(guest, call, 0);
}

}  // namespace

std::optional<SignalSet> temporary_mask(const StoppedGuest& guest, const InCall& call) {
  const rows::TemporaryMask& mask = call.row->mask;
  if (mask.argument == rows::kNoArgument) return std::nullopt;
  GuestAddress address{call.planned().args[mask.argument]};
  if (mask.is_indirect && !address.is_null()) {
    address = guest.space.memory.read<GuestAddress>(address).value_or(GuestAddress{});
  }
  return address.is_null() ? std::nullopt : guest.space.memory.read<SignalSet>(address);
}

SignalSet ignored_signals(const StoppedGuest& guest) {
  SignalSet ignored = 0;
  for (int number = 1; number <= SignalActions::kLastSignal; ++number) {
    if (guest.task.signal_actions->effect_of(number) == SignalEffect::kNone) {
      ignored |= signal_bit(number);
    }
  }
  return ignored;
}

Result<> issue_planned(StoppedGuest& guest, InCall& call) {
  if (call.row->timeout.needs_start()) {
    call.continuation.start.time = monotonic_time();
    if (temporary_mask(guest, call)) {
      call.continuation.start.pending_signals = DREC_TRY(pending_signals(guest.stopped));
    }
  }
  call.issued = call.planned();
  send_to_gate(guest, call, call.issued);
  return {};
}

Result<> follow_entry(StoppedGuest& guest, InCall& call) {
  Continuation& state = call.continuation;
  if (std::exchange(state.stage, Stage::kInKernel) != Stage::kEntering) return {};
  DREC_TRY(guest.stopped.set_blocked_signals(state.mask_at_entry));
  // Setting the mask once more would make the kernel forget to undo a temporary one.
  if (state.mask_at_entry == state.own_mask) state.own_mask.reset();
  return {};
}

Result<CallEnd> follow_return(StoppedGuest& guest, InCall& call, std::int64_t result,
                              ReturnSeen seen) {
  Continuation& state = call.continuation;
  if (state.stage == Stage::kInDoubt) {
    if (!state.may_be_woken_unseen) return call.interruption;
    if (call.interruption == -EINTR) ++state.times_woken_unseen;
    return go_on_with_call(guest, call);
  }
  if (state.stage == Stage::kEntering) return kGoesOn;  // A kill shows the same return again.
  if (state.pieces) return follow_piece(guest, call, result);
  if (is_restart(result)) {
    call.interruption = call.plan.repeats ? kRestartIfAsked : result;
    if (result == kRestartWithBlock) call.issued = {SYS_restart_syscall};
    // Not left to the kernel: an older one lets recvmmsg pass such a code on, with no signal.
    send_to_gate(guest, call, call.issued);
    return kGoesOn;
  }
  if (!can_go_on(call.row->handling)) return CallEnd{result};
  if (result == -EINTR && !unblocked_a_pending_signal(guest, call)) {
    return hold_in_doubt(guest, call, result);
  }
  if (is_partial(guest, call, result) &&
      (seen == ReturnSeen::kAtSignal || may_be_woken_unseen(guest, call, result) ||
       DREC_TRY(may_have_been_woken(guest)))) {
    return hold_in_doubt(guest, call, result);
  }
  // A connect that times out says so in other words if it is not the first.
  if (state.has_failed && call.issued.number == SYS_connect && result == -EALREADY) {
    return CallEnd{-EINPROGRESS};
  }
  return CallEnd{result};
}

Result<CallEnd> go_on_with_call(StoppedGuest& guest, InCall& call) {
  Continuation& state = call.continuation;
  if (state.stage == Stage::kEntering || state.stage == Stage::kStopped ||
      !can_go_on(call.row->handling)) {
    return kGoesOn;
  }
  DREC_TRY(prepare_to_sleep(guest, call));
  if (*call.interruption > 0) {
    DREC_TRY(plan_pieces(guest, call));
    if (guest.task.steady) DREC_TRY(complete_short_read(guest, call));
    return issue_next_piece(guest, call);
  }
  state.has_failed |= call.interruption == -EINTR;
  DREC_TRY(wait_again(guest, call));
  return kGoesOn;
}

CallEnd follow_stop(const StoppedGuest& guest, InCall& call) {
  if (!is_restart(*call.interruption)) return guest.task.steady ? kGoesOn : call.interruption;
  Continuation& state = call.continuation;
  state.countdown.reset();  // The time-outs of ppoll and pselect stand still meanwhile.
  if (state.stage != Stage::kEntering) state.stage = Stage::kStopped;
  return kGoesOn;
}

Result<> restore_own_mask(StoppedGuest& guest, InCall& call) {
  const std::optional<SignalSet> mask = std::exchange(call.continuation.own_mask, std::nullopt);
  return mask ? guest.stopped.set_blocked_signals(*mask) : Result<>{};
}

}  // namespace drec
