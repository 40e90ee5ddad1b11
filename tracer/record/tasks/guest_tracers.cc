#include "tracer/record/tasks/guest_tracers.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <sys/syscall.h>
#include <unistd.h>
#include <algorithm>

#include "base/error.h"
#include "syscalls/interpreter.h"
#include "tracer/record/calls/plans.h"
#include "tracer/record/domains/output_access.h"
#include "tracer/record/domains/turns.h"
#include "tracer/record/tasks/task_ids.h"

namespace drec {
namespace {

using rows::KernelIovec;

// Stores as the kernel would, and has that logged behind the call's record.
class Answer {
 public:
  explicit Answer(const RemoteMemory& memory) : memory_(memory) {}

  Answer& store(GuestAddress address, ByteView bytes) {
    has_failed_ |= !memory_.write_as_guest(address, bytes);
    stored_.push_back({address, bytes.size()});
    return *this;
  }

  CallPlan give(std::int64_t result) const {
    return {.answer = has_failed_ ? -EFAULT : result,
            .conclude = [stored = stored_](StoppedGuest& after, std::int64_t) {
              for (const Range range : stored) after.space.log_memory(range);
              return Result<>{};
            }};
  }

 private:
  const RemoteMemory& memory_;
  std::vector<Range> stored_;
  bool has_failed_ = false;
};

std::vector<RecordedTask*> tracees_of(const RecordedTask& tracer) {
  std::vector<RecordedTask*> tracees;
  if (!tracer.process->has_traced) return tracees;
  for (const AddressSpace* space : tracer.space->domain->spaces) {
    std::ranges::copy_if(space->tasks, std::back_inserter(tracees), [&](const RecordedTask* task) {
      return task->tracer && task->tracer->task == &tracer;
    });
  }
  return tracees;
}

void set_tracer(Recorder& recorder, RecordedTask& task, std::optional<GuestTracer> tracer) {
  std::optional<Parked> parked = stop_waiting(task);
  task.tracer = tracer;
  if (parked) wait_for_turn(recorder, task, *std::move(parked));
}

CallPlan plan_attach(StoppedGuest& guest, RecordedTask& target, pid_t id) {
  if (target.process == guest.task.process || target.tracer || target.process->is_dying ||
      !target.can_take_signal()) {
    return {.answer = -EPERM};
  }
  guest.task.process->has_traced = true;
  set_tracer(guest.recorder, target, GuestTracer{&guest.task, id});
  release_output(guest.recorder, target);
  if (!target.parked) target.interrupt();
  return {.answer = 0};
}

// Nothing if the kernel knows no such set, or the size does not suit it.
std::optional<Bytes> read_registers(RecordedTask& target, int set, std::uint64_t size) {
  StoppedTask& stopped = target.parked->task;
  Result<Bytes> bytes = stopped.register_set(set, size);
  const Result<Registers> general = stopped.registers();
  if (!bytes || !general) return std::nullopt;
  if (set == NT_PRSTATUS) {
    const auto* call = std::get_if<InCall>(&target.activity);
    const Registers own =
        call != nullptr ? interrupted_in_call(call->site, kRestartIfAsked) : outside_call(*general);
    std::copy_n(bytes_of(own).begin(), bytes->size(), bytes->begin());
  }
  return *std::move(bytes);
}

CallPlan plan_read_whole(StoppedGuest& guest, RecordedTask& target, int set, std::size_t size,
                         GuestAddress out) {
  const std::optional<Bytes> bytes = read_registers(target, set, size);
  return bytes ? Answer{guest.space.memory}.store(out, *bytes).give(0) : CallPlan{.answer = -ESRCH};
}

CallPlan plan_read_set(StoppedGuest& guest, RecordedTask& target, int set, GuestAddress address) {
  std::optional<KernelIovec> out = guest.space.memory.read<KernelIovec>(address);
  if (!out) return {.answer = -EFAULT};
  const std::optional<Bytes> bytes = read_registers(target, set, out->size);
  if (!bytes) return {.answer = -EINVAL};
  out->size = bytes->size();
  return Answer{guest.space.memory}
      .store(out->start, *bytes)
      .store(address, bytes_of(*out))
      .give(0);
}

}  // namespace

Result<CallPlan> plan_trace(StoppedGuest& guest, const Call& call) {
  const std::uint64_t request = call.args[0];
  const auto id = static_cast<pid_t>(call.args[1]);
  RecordedTask* target = find_task(guest.recorder, guest.task, id);
  if (request == PTRACE_TRACEME || request == PTRACE_SEIZE) {
    return refuse(guest, EPERM, request == PTRACE_SEIZE ? "PTRACE_SEIZE" : "PTRACE_TRACEME");
  }
  if (request == PTRACE_ATTACH) {
    if (target != nullptr && target->space && target->space->domain == guest.space.domain) {
      return plan_attach(guest, *target, id);
    }
    if (target == nullptr && (has_own_ids(guest.task) || (kill(id, 0) != 0 && errno == ESRCH))) {
      return CallPlan{.answer = -ESRCH};
    }
    return refuse(guest, EPERM, "ptrace of a process that shares no memory with it");
  }

  if (target == nullptr || !target->tracer || target->tracer->task != &guest.task) {
    return CallPlan{.answer = -ESRCH};
  }
  const GuestAddress data{call.args[3]};
  if (request == PTRACE_DETACH) {
    set_tracer(guest.recorder, *target, std::nullopt);
    if (!data.is_null()) syscall(SYS_tkill, raw(target->tid), data.value());
    return CallPlan{.answer = 0};
  }
  if (!target->parked) return CallPlan{.answer = -ESRCH};
  switch (request) {
    case PTRACE_GETREGS:
      return plan_read_whole(guest, *target, NT_PRSTATUS, sizeof(Registers), data);
    case PTRACE_GETFPREGS:
      return plan_read_whole(guest, *target, NT_PRFPREG, sizeof(user_fpregs_struct), data);
    case PTRACE_GETREGSET:
      return plan_read_set(guest, *target, static_cast<int>(call.args[2]), data);
    default:
      return refuse(guest, EIO, fmt::format("the ptrace request {:#x}", request));
  }
}

CallPlan plan_wait(StoppedGuest& guest, const Call& call) {
  const auto wanted = static_cast<pid_t>(call.args[0]);
  for (RecordedTask* tracee : tracees_of(guest.task)) {
    if (wanted != -1 && wanted != tracee->tracer->known_as) continue;
    if (tracee->tracer->has_seen_stop && wanted == -1) continue;
    if (tracee->tracer->has_seen_stop || !tracee->parked) {
      return (call.args[2] & WNOHANG) != 0 ? CallPlan{.answer = 0} : pass_time(guest.task);
    }
    tracee->tracer->has_seen_stop = true;
    Answer answer{guest.space.memory};
    const int status = W_STOPCODE(SIGSTOP);
    const rusage usage{};
    if (call.args[1] != 0) answer.store(GuestAddress{call.args[1]}, bytes_of(status));
    if (call.args[3] != 0) answer.store(GuestAddress{call.args[3]}, bytes_of(usage));
    return answer.give(tracee->tracer->known_as);
  }
  return {};
}

void release_tracees(Recorder& recorder, const RecordedTask& tracer) {
  for (RecordedTask* tracee : tracees_of(tracer)) set_tracer(recorder, *tracee, std::nullopt);
}

}  // namespace drec
