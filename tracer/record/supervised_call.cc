#include "tracer/record/supervised_call.h"

#include "base/error.h"
#include "base/x86_64/register_numbers.h"
#include "preload/images.h"
#include "syscalls/describe.h"
#include "syscalls/table.h"
#include "tracer/record/calls/plans.h"
#include "tracer/record/chaos/call_points.h"
#include "tracer/record/domains/output_access.h"
#include "tracer/record/domains/priority_futexes.h"
#include "tracer/record/domains/sleeping_calls.h"
#include "tracer/record/domains/turns.h"
#include "tracer/record/faults/call_faults.h"
#include "tracer/record/guest_filters/verdicts.h"
#include "tracer/record/interruptions/continuation.h"
#include "tracer/record/remote_sink.h"
#include "tracer/record/signals/signal_delivery.h"
#include "tracer/record/steady/steady_calls.h"

namespace drec {
namespace {

using Buffers = CallPlan::Buffers;

InCall identify(const CallSite& site) {
  InCall call{site};
  call.record.head.call = requested_call(site);
  call.record.head.legacy = site.legacy;
  call.row = &find_row(call.record.head.call);
  call.issued = call.record.head.call;
  return call;
}

bool suits_runtime(const StoppedGuest& guest, const InCall& call) {
  return !call.site.legacy &&
         (!needs_supervisor(call.row->handling) ||
          guest.space.plain_mappings().include(call.row->handling, call.record.head.call));
}

void begin(StoppedGuest& guest, InCall& call) {
  RemoteSink sink{guest.task.tid, guest.space.memory};
  sink.set_thread_pointer(call.site.registers.thread_pointer());
  begin_record(call.record, *call.row, CallRegisters::of(call.site.registers),
               guest.space.runtime.shared().slots, sink);
  const auto put_input = [&](Range range) {
    sink.put_input(call.record.head, PieceKind::kInput, range, call.record.hash);
  };
  for (const Range& range : call.plan.further_inputs) put_input(range);
  if (call.plan.buffers == Buffers::kHashedBefore) {
    for_each_payload(*call.row, call.record.head.call, INT32_MAX, sink, put_input);
  }
  call.begun = sink.take_record();
}

// With what the runtime has done of it so far.
InCall adopt(StoppedGuest& guest, const CallSite& site) {
  const SharedState& shared = guest.space.runtime.shared();
  const CallFrame& frame = shared.task.frame;
  InCall call = identify(site);
  call.record = frame.record;
  call.continuation.start = frame.wait_start;
  if (needs_supervisor(call.row->handling)) {
    call.plan = plan_plain_mapping(call.row->handling, call.record.head.call);
  }
  const std::size_t end = std::min<std::size_t>(frame.inputs_end, shared.records.size());
  const std::size_t start = std::min<std::size_t>(shared.progress.current().record_bytes, end);
  call.begun.assign(shared.records.begin() + start, shared.records.begin() + end);
  if (const auto descriptor = written_descriptor(call.row->handling, call.record.head.call)) {
    call.plan.payload = payload_kind(classify_descriptor(guest, *descriptor));
  }
  if (is_output(call.plan.payload)) {
    guest.recorder.output_order.take_over(guest.space, call.plan.payload);
    call.output = call.plan.channel = call.plan.payload;
  }
  return call;
}

void log_entry(const RecordedTask& task, InCall& call) {
  if (std::exchange(call.is_entry_logged, true)) return;
  RemoteSink sink{task.tid, task.space->memory, call.begun};
  sink.put_outcome({call.record.hash.check(), 0});
  sink.put_end();
  task.space->stream.append_entry(sink.take_record(), call.record.hash);
}

// Behind the call's entry, so that a replay computes up to there in parallel.
void wait_for_earlier_output(StoppedGuest& guest, InCall& call) {
  const OutputOrder& order = guest.recorder.output_order;
  if (!order.follows_others(guest.space)) return;
  log_entry(guest.task, call);
  order.wait_for_others(guest.space);
}

// A task that stood still in its call has let go of the output. False if another has it now.
bool regain_output(StoppedGuest& guest, InCall& call) {
  if (!call.plan.channel || call.plan.repeats || call.output) return true;
  if (!take_output(guest.recorder, call)) return false;
  wait_for_earlier_output(guest, call);
  return true;
}

Result<> plan(StoppedGuest& guest, InCall& call) {
  if (std::optional<CallPlan> denied = apply_guest_filter(guest, call.site)) {
    call.plan = *std::move(denied);
    return {};
  }
  if (guest.task.chaos && pauses_before(guest, call)) {
    call.plan = try_again_later();
    return {};
  }
  call.plan = DREC_TRY(plan_call(guest, *call.row, call.record.head.call, call.site));
  if (call.plan.repeats) return {};
  if (guest.task.steady) steady_plan(guest, call);
  if (guest.task.chaos) DREC_TRY(perturb_plan(guest, call));
  if (call.plan.channel && !take_output(guest.recorder, call)) {
    call.plan = plan_for_busy_output(guest, call);
    return {};
  }
  guest.task.times_passed = 0;
  FaultPolicy* const faults = guest.recorder.controls.faults;
  return faults != nullptr ? plan_fault(guest, call, *faults) : Result<>{};
}

Result<> log_call(RecordedTask& task, InCall& call, std::int64_t result) {
  AddressSpace& space = *task.space;
  RemoteSink sink{task.tid, space.memory, std::move(call.begun)};
  const Buffers buffers = call.plan.buffers;
  if (buffers == Buffers::kOnlyWritten || buffers == Buffers::kHashedBefore) sink.ignore_inputs();
  if (buffers == Buffers::kOnlyRead || call.plan.answer) sink.ignore_writes();
  const EventHash hash = finish_record(call.record, *call.row, result, call.plan.payload, sink);
  Bytes record = sink.take_record();
  if (record.size() > item::kMaxBytes) {
    return failure("the guest gave {} more buffers than drec can log, which is about 200,000",
                   call_name(call.record.head.call.number));
  }
  space.stream.append_event(
      item::Calls{
          .count = 1, .records = std::move(record), .injected = result == call.plan.injected},
      hash);
  for (const Range& range : sink.large_writes()) space.log_memory(range);
  return {};
}

Result<> log_call_and_consequences(StoppedGuest& guest, InCall& call, std::int64_t result) {
  DREC_TRY(log_call(guest.task, call, result));
  guest.stopped.set_registers(after_call(call.site, result));
  const Handling handling = call.row->handling;
  if (!call.plan.answer) guest.descriptors().follow(handling, call.record.head.call, result);
  DREC_TRY(restore_own_mask(guest, call));
  if (handling == Handling::kSignalMask) {
    guest.blocked_signals() = DREC_TRY(guest.stopped.blocked_signals());
  }
  if (handling == Handling::kPriorityFutex) settle_priority_futexes(guest.recorder, guest.space);
  return call.plan.conclude ? call.plan.conclude(guest, result) : Result<>{};
}

// Leaves the task at its site, past the call.
Result<> finish(StoppedGuest& guest, InCall call, std::int64_t result) {
  guest.task.activity = InGuest{};
  guest.space.stream.reclaim_buffer();
  if (call.row->handling == Handling::kClose && result == 0)
    result = call.plan.injected.value_or(0);
  if (guest.task.steady) result = steady_result(guest, call, result);
  if (guest.task.chaos) result = perturb_result(guest, call, result);
  regain_output(guest, call);  // Its bytes are out, so it cannot wait.
  const bool is_worth_patch = call.trapped && suits_runtime(guest, call);
  const Result<> logged = log_call_and_consequences(guest, call, result);
  release_output(guest.recorder, guest.space, call);
  DREC_TRY(logged);

  // A patch would disturb a temporary signal mask, and lose the signal that the task stopped for.
  const bool interrupted = call.interruption || result == -EINTR || is_restart(result);
  if (is_worth_patch && !interrupted && guest.recorder.fast_path) {
    DREC_TRY(guest.space.patcher.note_slow_call(guest.stopped,
                                                call.site.registers.ip() - kCallInstructionSize));
  }
  return {};
}

// Leaves the task about to make the call again.
Result<> repeat(StoppedGuest& guest, InCall call) {
  const Registers before = before_call(call.site);
  if (!call.is_entry_logged &&
      !call.plan.answer) {  // Nothing has happened that a replay could see.
    guest.space.stream.stop_holding();
    guest.stopped.set_registers(before);
    return restore_own_mask(guest, call);
  }
  DREC_TRY(finish(guest, std::move(call), kRestartAlways));
  guest.stopped.set_registers(about_to_run(before));
  guest.space.log(item::SetRegisters{before});
  return {};
}

InCall leave_call(RecordedTask& task) {
  return std::get<InCall>(std::exchange(task.activity, InGuest{}));
}

Result<> start(StoppedGuest& guest, InCall call) {
  guest.space.stream.reclaim_buffer();
  guest.space.stream.hold_consequences();
  DREC_TRY(reserve_call_memory(guest, *call.row));
  DREC_TRY(plan(guest, call));
  begin(guest, call);
  if (call.output) wait_for_earlier_output(guest, call);
  if (call.plan.answer && call.plan.repeats) return repeat(guest, std::move(call));
  if (const std::optional<std::int64_t> answer = call.plan.answer) {
    return finish(guest, std::move(call), *answer);
  }
  DREC_TRY(prepare_to_sleep(guest, call));
  return issue_planned(guest, guest.task.activity.emplace<InCall>(std::move(call)));
}

// That saves two stops, unless the runtime hands the call back.
bool can_be_left_to_runtime(const StoppedGuest& guest, const InCall& call) {
  return suits_runtime(guest, call) && (call.site.registers.rflags & kTrapFlag) == 0 &&
         guest.space.runtime.shared().event_limit != 0 &&
         !guest.recorder.supervised_calls.contains(call.record.head.call.number) &&
         (call.row->blocks <= Blocks::kRarely || !is_shared(*guest.space.domain));
}

void release_runtime_frame(StoppedGuest& guest) {
  OutputOrder::abandon_write(guest.space);
  guest.task.may_own_runtime_frame = false;
}

Result<> finish_if_ended(StoppedGuest& guest, std::optional<std::int64_t> result) {
  return result ? finish(guest, leave_call(guest.task), *result) : Result<>{};
}

}  // namespace

bool has_just_left_gate(const Registers& registers) {
  return registers.ip() == runtime_landmarks().guest_syscall + kCallInstructionSize;
}

Result<> start_call(StoppedGuest& guest, const CallSite& site) {
  InCall call = identify(site);
  if (can_be_left_to_runtime(guest, call) &&
      guest.space.patcher.note_cold_call(site.registers.ip() - kCallInstructionSize)) {
    guest.stopped.set_registers(entering_runtime(site));
    return {};
  }
  call.trapped = true;
  return start(guest, std::move(call));
}

Result<> take_over_call(StoppedGuest& guest, const CallInRuntime& call) {
  release_runtime_frame(guest);
  if (call.result) return finish(guest, adopt(guest, call.site), *call.result);
  return start(guest, identify(call.site));
}

Result<> take_over_at_signal(StoppedGuest& guest, const CallInRuntime& call) {
  release_runtime_frame(guest);
  if (call.committed) {
    guest.stopped.set_registers(after_call(call.site, *call.result));
    return {};
  }
  if (call.result && !is_restart(*call.result)) return take_over_call(guest, call);
  InCall taken = call.result ? adopt(guest, call.site) : identify(call.site);
  if (!call.result) begin(guest, taken);
  taken.interruption = call.result;
  guest.task.activity = std::move(taken);
  return {};
}

Result<> outlast_unseen_signal(StoppedGuest& guest, SignalEffect effect,
                               const std::optional<CallInRuntime>& call) {
  // Taken over, so that a second signal or a kill finds out how far the call came.
  if (call && call->result) {
    if (call->committed || !has_just_left_gate(DREC_TRY(guest.stopped.registers())))
      return take_over_at_signal(guest, *call);
    guest.task.may_own_runtime_frame = false;
    InCall& taken = guest.task.activity.emplace<InCall>(adopt(guest, call->site));
    DREC_TRY(finish_if_ended(
        guest, DREC_TRY(follow_return(guest, taken, *call->result, ReturnSeen::kAtSignal))));
  }
  InCall* woken = std::get_if<InCall>(&guest.task.activity);
  if (woken == nullptr || !woken->interruption) return {};
  if (effect == SignalEffect::kStops) return finish_if_ended(guest, follow_stop(guest, *woken));
  return finish_if_ended(guest, DREC_TRY(go_on_with_call(guest, *woken)));
}

Result<> outlast_interruption(StoppedGuest& guest) {
  std::optional<CallInRuntime> call;
  // Elsewhere in the runtime no call was woken, and the runtime may go on.
  if (std::holds_alternative<InGuest>(guest.task.activity) &&
      has_just_left_gate(DREC_TRY(guest.stopped.registers()))) {
    call = guest.space.runtime.find_call(DREC_TRY(guest.stopped.registers()));
  }
  return outlast_unseen_signal(guest, SignalEffect::kNone, call);
}

Result<> handle_call_entry(StoppedGuest& guest) {
  InCall* call = std::get_if<InCall>(&guest.task.activity);
  if (call == nullptr || call->continuation.stage == Continuation::Stage::kInDoubt) return {};
  DREC_TRY(follow_entry(guest, *call));
  return regain_output(guest, *call) ? let_sleep(guest, *call) : put_off(guest, *call);
}

Result<> handle_call_exit(StoppedGuest& guest, std::int64_t result) {
  InCall& call = std::get<InCall>(guest.task.activity);
  if (call.row->handling == Handling::kSignalReturn) {
    // What looks like a result is the rax of the code that the handler interrupted.
    const Registers restored = DREC_TRY(guest.stopped.registers());
    DREC_TRY(finish(guest, leave_call(guest.task), 0));
    return finish_handler_return(guest, restored);
  }
  if (call.continuation.stage != Continuation::Stage::kInDoubt)
    result = wake_from_sleep(guest, call, result);
  if (call.plan.repeats && !is_restart(result)) return repeat(guest, leave_call(guest.task));
  const std::optional<std::int64_t> ended =
      DREC_TRY(follow_return(guest, call, result, ReturnSeen::kAtExitStop));
  if (!ended) return {};
  DREC_TRY(finish(guest, leave_call(guest.task), *ended));
  return guest.space.log_digest_if_due(guest.stopped);
}

Result<> interrupt_call(StoppedGuest& guest) {
  InCall call = leave_call(guest.task);
  const CallSite site = call.site;
  const std::int64_t code = call.interruption.value_or(kRestartAlways);
  DREC_TRY(finish(guest, std::move(call), code));
  if (is_restart(code)) guest.stopped.set_registers(interrupted_in_call(site, code));
  return {};
}

void log_call_entry(RecordedTask& task) { log_entry(task, std::get<InCall>(task.activity)); }

void log_call_so_far(RecordedTask& task) {
  InCall& call = std::get<InCall>(task.activity);
  log_entry(task, call);
  if (!call.interruption || call.plan.repeats || call.plan.buffers == Buffers::kOnlyRead) return;
  RemoteSink reader{task.tid, task.space->memory};
  for_each_write(*call.row, call.record.head.call, *call.interruption, call.record.capacities,
                 reader, [&](Range range) {
                   // A large buffer only fills up, while a header or a time changes in place.
                   std::uint64_t& logged = call.bytes_logged[range.start];
                   const std::uint64_t kept = range.size > kPageSize ? logged : 0;
                   task.space->log_memory(Range::between(range.start + kept, range.end()));
                   logged = call.interruption > 0 ? range.size : 0;
                 });
}

Result<> log_final_call(RecordedTask& task) {
  InCall call = leave_call(task);
  return log_call(task, call, 0);
}

}  // namespace drec
