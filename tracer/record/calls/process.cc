// Calls that change the state of the process which drec must model or replay.
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <linux/close_range.h>
#include <sched.h>
#include <algorithm>

#include "base/error.h"
#include "tracer/record/calls/plans.h"
#include "tracer/record/interruptions/continuation.h"
#include "tracer/record/tasks/task_ids.h"

namespace drec {

// It decides where the stack stops growing.
void log_stack_limit(StoppedGuest& guest) {
  rlimit limit{};
  if (prlimit(raw(guest.task.tid), RLIMIT_STACK, nullptr, &limit) == 0) {
    guest.space.log(item::SetStackLimit{limit.rlim_cur});
  }
}

CallPlan plan_set_limit(const Call& call) {
  const int resource = static_cast<int>(call.args[call.number == SYS_setrlimit ? 0 : 1]);
  if (resource != RLIMIT_STACK) return {};
  return {.conclude = [](StoppedGuest& after, std::int64_t) {
    log_stack_limit(after);
    return Result<>{};
  }};
}

CallPlan plan_segment_base(const Call& call) {
  return on_success([call](StoppedGuest& after, std::int64_t) -> Result<> {
    const Registers registers = with_segment_base(DREC_TRY(after.stopped.registers()), call);
    after.stopped.set_registers(registers);
    after.space.log(item::SetRegisters{registers});
    return {};
  });
}

CallPlan plan_affinity(StoppedGuest& guest, const Call& call) {
  const auto target = static_cast<LiveTid>(call.args[0]);
  guest.recorder.cores.release(raw(target) == 0 ? guest.task.tid : target);
  guest.recorder.guests_set_affinity |= call.number == SYS_sched_setaffinity;
  return {};
}

CallPlan plan_clear_tid(const Call& call) {
  return on_success([word = GuestAddress{call.args[0]}](StoppedGuest& after, std::int64_t) {
    after.task.clear_tid = word;
    return Result<>{};
  });
}

CallPlan plan_unshare(const Call& call) {
  const bool closes = call.number == SYS_close_range;
  const bool copies_table =
      (closes ? call.args[2] & CLOSE_RANGE_UNSHARE : call.args[0] & CLONE_FILES) != 0;
  CallPlan plan = on_success([=](StoppedGuest& after, std::int64_t result) {
    if (copies_table) {
      after.task.descriptors = std::make_shared<DescriptorTable>(after.task.descriptors->outputs());
      after.task.descriptors->load_into(after.space);
    }
    if (closes) after.descriptors().follow(Handling::kCloseRange, call, result);
    return Result<>{};
  });
  plan.keeps_turn = true;
  return plan;
}

CallPlan plan_dumpable(StoppedGuest& guest, const Call& call) {
  if (static_cast<int>(call.args[0]) == PR_GET_DUMPABLE) return {.answer = guest.space.dumpable};
  if (call.args[1] > 1) return {.answer = -EINVAL};
  guest.space.dumpable = call.args[1] == 1;
  return {.answer = 0};
}

CallPlan plan_signal_action(StoppedGuest& guest, const Call& call) {
  const int number = static_cast<int>(call.args[0]);
  const auto action = guest.space.memory.read<SignalAction>(GuestAddress{call.args[1]});
  if (!action || number < 1 || number > SignalActions::kLastSignal) return {};
  return {.conclude = [=](StoppedGuest& after, std::int64_t result) {
    // The kernel takes the new action even if it then cannot write the old one.
    if (result == 0 || (result == -EFAULT && call.args[2] != 0)) {
      after.task.signal_actions->set(number, *action);
      after.space.runtime.shared().task.signals_not_default |= signal_bit(number);
    }
    return Result<>{};
  }};
}

// Natively an ignored signal is dropped unless it is blocked, so no wait returns it.
CallPlan plan_signal_wait(StoppedGuest& guest, const Call& call) {
  const SignalSet dropped = ignored_signals(guest) & ~guest.blocked_signals();
  const auto wanted = guest.space.memory.read<SignalSet>(GuestAddress{call.args[0]});
  if (!wanted || (*wanted & dropped) == 0) return {};
  const SignalSet kept = *wanted & ~dropped;
  CallPlan plan{.substitute = call};
  plan.substitute->args[0] = guest.place_for_call(bytes_of(kept)).value();
  return plan;
}

CallPlan plan_write_process(StoppedGuest& guest, const Call& call) {
  const RecordedTask* other =
      find_task(guest.recorder, guest.task, static_cast<pid_t>(call.args[0]));
  if (other == nullptr || call.args[4] > UIO_MAXIOV) return {};
  if (other->space != guest.task.space) {
    return refuse(guest, EPERM, "process_vm_writev into another recorded process");
  }
  std::vector<Range> targets(call.args[4]);
  static_assert(sizeof(Range) == sizeof(iovec));
  guest.space.memory.read_some(
      GuestAddress{call.args[3]},
      {reinterpret_cast<std::uint8_t*>(targets.data()), targets.size() * sizeof(Range)});
  CallPlan plan = on_success([targets](StoppedGuest& after, std::int64_t count) {
    auto left = static_cast<std::uint64_t>(count);
    for (const Range& target : targets) {
      const std::uint64_t size = std::min(left, target.size);
      after.space.log_memory({target.start, size});
      left -= size;
    }
    return Result<>{};
  });
  plan.buffers = CallPlan::Buffers::kHashedBefore;
  return plan;
}

}  // namespace drec
