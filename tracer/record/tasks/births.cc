#include "tracer/record/tasks/births.h"

#include <sched.h>
#include <sys/syscall.h>

#include <algorithm>

#include "base/dice.h"
#include "base/error.h"
#include "tracer/record/chaos/chaos.h"
#include "tracer/record/domains/turns.h"
#include "tracer/record/steady/beginnings.h"
#include "tracer/record/supervised_call.h"
#include "tracer/record/tasks/fork_advice.h"
#include "tracer/record/tasks/membership.h"

namespace drec {
namespace {

struct CloneRequest {
  std::uint64_t flags = 0;
  GuestAddress parent_word;
  GuestAddress child_word;

  bool has(std::uint64_t flag) const { return (flags & flag) != 0; }
};

CloneRequest request_of(const Call& call) {
  if (call.number == SYS_fork) return {};
  if (call.number == SYS_vfork) return {CLONE_VM | CLONE_VFORK, {}, {}};
  return {call.args[0], GuestAddress{call.args[2]}, GuestAddress{call.args[3]}};
}

RecordedTask& add_child(StoppedGuest& guest, LiveTid tid, const CloneRequest& request) {
  const RecordedTask& parent = guest.task;
  RecordedTask child{.tid = tid, .process = parent.process, .activity = InGuest{}};
  if (!request.has(CLONE_THREAD)) child.process = std::make_shared<Process>(tid);
  child.signal_actions = request.has(CLONE_SIGHAND)
                             ? parent.signal_actions
                             : std::make_shared<SignalActions>(*parent.signal_actions);
  child.descriptors = request.has(CLONE_FILES)
                          ? parent.descriptors
                          : std::make_shared<DescriptorTable>(parent.descriptors->outputs());
  child.path = TaskPath{mix({raw(parent.path), ++guest.task.children})};
  child.saved_mask = guest.blocked_signals();
  child.filter = parent.filter;
  child.guest_filter = parent.guest_filter;
  if (request.has(CLONE_CHILD_CLEARTID)) child.clear_tid = request.child_word;
  if (parent.steady) child.steady = steady_child(guest, tid, request.flags);
  if (parent.chaos) child.chaos = chaos_child(parent);
  guest.recorder.cores.inherit(parent.tid, tid);
  return add_task(guest.recorder, std::move(child));
}

bool maps_live_file(const StoppedGuest& guest) {
  return std::ranges::any_of(guest.space.mappings.all(), [&](const FileMapping& mapping) {
    return guest.recorder.files.at(mapping.file).live;
  });
}

Result<> copy_space(StoppedGuest& guest, RecordedTask& child, StoppedTask& stopped,
                    const CloneRequest& request) {
  RemoteMemory memory = DREC_TRY(RemoteMemory::open(child.tid));
  GuestRuntime runtime = DREC_TRY(GuestRuntime::load_anew(stopped, RuntimeMode::kRecord));
  // The classes of a table of descriptors can be in only one runtime at a time.
  const bool stays_in_domain = request.has(CLONE_FILES) || maps_live_file(guest);
  begin_space(guest.recorder, child, std::move(memory), std::move(runtime),
              stays_in_domain ? guest.space.domain : nullptr)
      .inherit(guest.space);
  return {};
}

Result<> start_child(StoppedGuest& guest, RecordedTask& child, StoppedTask& stopped,
                     const InCall& call) {
  const CloneRequest request = request_of(call.record.head.call);
  const Registers registers = after_birth(call.site, DREC_TRY(stopped.registers()));
  stopped.set_registers(registers);
  if (!request.has(CLONE_VM)) DREC_TRY(copy_space(guest, child, stopped, request));
  if (child.filter != FilteredCalls::kAllOutsideGate) {
    Injector injector{stopped};
    if (!DREC_TRY(dispatch_calls(injector))) return failure("cannot trap the calls of a new task");
  }

  AddressSpace& space = *child.space;
  space.log(item::StartTask{recorded(child.process->pid), recorded(child.tid),
                            recorded(guest.task.process->pid), registers});
  if (!request.has(CLONE_VM) && space.has_fork_advice) {
    DREC_TRY(follow_fork_advice(guest.task.tid, space));
  }
  if (request.has(CLONE_CHILD_SETTID)) {
    // What the parent can see must be there when that runs on.
    const FileMapping* mapping = space.mappings.find(request.child_word);
    AddressSpace& seen_in = mapping != nullptr && mapping->shared ? guest.space : space;
    seen_in.log_memory({request.child_word, sizeof(int)});
  }
  child.activity = InGuest{};
  return {};
}

}  // namespace

CallPlan plan_new_task(const Call& call) {
  if (!request_of(call).has(CLONE_UNTRACED)) return {};
  CallPlan plan{.substitute = call};
  plan.substitute->args[0] &= ~std::uint64_t{CLONE_UNTRACED};
  return plan;
}

bool is_expecting_child(const RecordedTask& task) {
  const auto* call = std::get_if<InCall>(&task.activity);
  return call != nullptr && call->row->handling == Handling::kNewTask && !call->has_child;
}

Result<> adopt_child(StoppedGuest& guest, LiveTid child_tid) {
  Recorder& recorder = guest.recorder;
  auto& call = std::get<InCall>(guest.task.activity);
  const CloneRequest request = request_of(call.record.head.call);
  std::optional<TaskStopped> first = DREC_TRY(recorder.reports.first_stop_of(child_tid));
  call.has_child = true;
  log_call_entry(guest.task);

  RecordedTask& child = add_child(guest, child_tid, request);
  if (request.has(CLONE_VM)) {
    join_space(recorder, child, guest.task.space);
  } else {
    wait_for_ended_streams(recorder, guest.space);
    const StreamId copy = recorder.new_stream();
    guest.space.log(item::Fork{copy});
    child.activity = Starting{copy, guest.space.stream.mark()};
  }
  // The child may look before the call has returned.
  if (request.has(CLONE_PARENT_SETTID | CLONE_PIDFD)) {
    guest.space.log_memory({request.parent_word, sizeof(int)});
  }
  if (request.has(CLONE_VFORK)) guest.task.idle_from = Domain::Clock::now();

  Result<> started =
      first ? start_child(guest, child, first->task, call) : failure("a new task was killed");
  if (!started) {
    if (first && !first->task.was_killed()) return started;
    if (request.has(CLONE_VM)) child.activity = Gone{};  // The log does not know it.
    return {};
  }
  // It was born into a stopped process, which only another stop can tell it again.
  if (std::holds_alternative<GroupStop>(first->stop)) child.interrupt();
  wait_for_turn(recorder, child, {std::move(first->task)});
  return {};
}

}  // namespace drec
