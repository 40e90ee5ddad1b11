#include "tracer/record/tasks/departures.h"

#include <sys/syscall.h>

#include <algorithm>

#include "base/error.h"
#include "tracer/record/domains/output_access.h"
#include "tracer/record/domains/priority_futexes.h"
#include "tracer/record/domains/turns.h"
#include "tracer/record/domains/unseen_stores.h"
#include "tracer/record/interruptions/killed_call.h"
#include "tracer/record/supervised_call.h"
#include "tracer/record/tasks/births.h"
#include "tracer/record/tasks/exit_futexes.h"
#include "tracer/record/tasks/membership.h"

namespace drec {
namespace {

bool is_in(const RecordedTask& task, Handling handling) {
  const auto* call = std::get_if<InCall>(&task.activity);
  return call != nullptr && call->row->handling == handling;
}

bool ends_only_thread(const RecordedTask& task, const Call& call) {
  return call.number == SYS_exit && !task.process->is_dying && has_live_sibling(task);
}

bool space_outlives_process(const RecordedTask& task) {
  return task.space->tasks.size() > task.process->threads.size();
}

void note_futexes(RecordedTask& task, bool only_thread) {
  if (!only_thread && !space_outlives_process(task) && !task.space->mappings.has_shared()) return;
  const std::vector<GuestAddress> words = find_exit_futexes(task);
  std::vector<GuestAddress>& all = task.process->exit_futexes;
  all.insert(all.end(), words.begin(), words.end());
}

// The tasks that have died are out of `space`, and nobody has had the turn since.
Result<> log_legacy(Recorder& recorder, Process& process, AddressSpace& space) {
  for (const GuestAddress address : std::exchange(process.exit_futexes, {})) {
    const Range word{address, sizeof(std::uint32_t)};
    if (space.tasks.empty()) {
      log_shared_bytes(recorder, space, space, word);
    } else {
      space.log_memory(word);
    }
  }
  if (std::exchange(process.has_unseen_stores, false)) {
    // If the others are being killed too, there is nothing to read, and nobody to read it.
    if (!space.tasks.empty()) static_cast<void>(log_writable_memory(space));
    if (space.tasks.empty()) DREC_TRY(log_shared_memory(recorder, space));
  }
  settle_priority_futexes(recorder, space);
  const item::After mark = space.stream.mark();
  space.domain->marks[mark.stream] = mark.items;
  return {};
}

// Logs all that can be known of the holder's last moments, and takes its turn.
void close_turn(Recorder& recorder, RecordedTask& task, StoppedTask* stopped) {
  if (is_in(task, Handling::kExit)) {
    static_cast<void>(log_final_call(task));
  } else if (stopped != nullptr && task.can_take_signal()) {
    StoppedGuest guest{recorder, task, *task.space, *stopped};
    // The record comes first. What follows it may need a task that can still run.
    static_cast<void>(log_call_cut_by_kill(guest));
    const Result<Registers> registers = stopped->registers();
    if (is_expecting_child(task) && registers && has_just_left_gate(*registers) &&
        static_cast<int>(registers->rax) > 0) {
      static_cast<void>(adopt_child(guest, static_cast<LiveTid>(registers->rax)));
    }
    task.process->has_unseen_stores |= std::holds_alternative<InGuest>(task.activity) &&
                                       (!registers || has_run_since_resumed(*registers));
  } else {
    task.process->has_unseen_stores |= !std::holds_alternative<Ended>(task.activity) &&
                                       !std::holds_alternative<Gone>(task.activity);
  }
  release_output(recorder, task);
  end_turn(recorder, *task.space->domain);
}

void release(Recorder& recorder, RecordedTask& task, StoppedTask stopped) {
  release_output(recorder, task);
  if (task.space) task.activity = Gone{};
  task.held.reset();
  task.preemption.reset();
  task.respite.reset();
  static_cast<void>(std::move(stopped).resume(Until::kSignal));  // It fails only for the dead.
}

Result<> end_thread(Recorder& recorder, RecordedTask& task) {
  const std::shared_ptr<AddressSpace> space = task.space;
  const std::shared_ptr<Process> process = task.process;
  const LiveTid tid = task.tid;
  end_turn(recorder, *space->domain);
  if (tid != process->pid) {
    remove_task(recorder, task);
  } else {
    // Its id no longer leads to the memory.
    for (const RecordedTask* other : process->threads) {
      if (other != &task) space->use_task(other->tid);
    }
  }
  space->log(item::EndTask{recorded(tid)});
  return log_legacy(recorder, *process, *space);
}

Result<> let_thread_exit(Recorder& recorder, RecordedTask& task, StoppedTask stopped) {
  DREC_TRY(log_final_call(task));
  note_futexes(task, true);
  release(recorder, task, std::move(stopped));
  if (task.tid != task.process->pid) return {};  // It keeps the turn until its death is reported.
  RunningTask{task.tid}.wait_until_dead();
  return end_thread(recorder, task);
}

// Its output may be out already, and only its record makes a replay print that.
void lend_turn_to_writer(Recorder& recorder, RecordedTask& task) {
  const auto* call = std::get_if<InCall>(&task.activity);
  Domain& domain = *task.space->domain;
  if (call == nullptr || !call->output || domain.holder == &task) return;
  if (RecordedTask* holder = domain.holder) {
    if (!is_in(*holder, Handling::kExit) && !std::holds_alternative<Ended>(holder->activity))
      return;
    close_turn(recorder, *holder, nullptr);
    holder->activity = Ended{};
  }
  begin_turn(task);
}

void let_go_with_process(Recorder& recorder, RecordedTask& task, StoppedTask stopped) {
  lend_turn_to_writer(recorder, task);
  if (task.space->domain->holder == &task) close_turn(recorder, task, &stopped);
  note_futexes(task, false);
  release(recorder, task, std::move(stopped));
}

bool is_parked_to_die(const RecordedTask& task) {
  return task.parked && task.parked->stop && std::holds_alternative<Exiting>(*task.parked->stop);
}

void remove_siblings(Recorder& recorder, RecordedTask& task) {
  for (RecordedTask* other : std::set{task.process->threads}) {
    if (other != &task) remove_task(recorder, *other);
  }
}

// It was killed before it had an address space, so its stream holds nothing else.
void log_stillbirth(Recorder& recorder, const Starting& starting, const item::Exit& exit) {
  if (starting.origin) recorder.log.append(starting.stream, *starting.origin);
  recorder.log.append(starting.stream, exit);
  ++recorder.events;
}

}  // namespace

bool has_live_sibling(const RecordedTask& task) {
  return std::ranges::any_of(task.process->threads, [&](const RecordedTask* other) {
    return other != &task && !std::holds_alternative<Gone>(other->activity);
  });
}

Result<CallPlan> plan_departure(StoppedGuest& guest, const Row& row, const Call& call) {
  if (row.handling == Handling::kExec) note_futexes(guest.task, false);
  // The last chance to prove the memory of this address space.
  if (!ends_only_thread(guest.task, call) && !space_outlives_process(guest.task)) {
    DREC_TRY(guest.space.log_digest(guest.stopped));
  }
  return CallPlan{};
}

Result<> let_die(Recorder& recorder, RecordedTask& task, StoppedTask stopped) {
  if (!task.space) {
    release(recorder, task, std::move(stopped));
    return {};
  }
  Process& process = *task.process;
  Domain& domain = *task.space->domain;
  RecordedTask* holder = domain.holder;
  if (holder == &task && is_in(task, Handling::kExit) &&
      ends_only_thread(task, std::get<InCall>(task.activity).issued)) {
    return let_thread_exit(recorder, task, std::move(stopped));
  }

  const bool process_has_turn = holder != nullptr && holder->process == task.process;
  if (process_has_turn && holder != &task && is_in(*holder, Handling::kExec)) {
    stop_waiting(task);
    let_go_with_process(recorder, task, std::move(stopped));
    return {};
  }

  if (!std::exchange(process.is_dying, true)) {
    for (RecordedTask* thread : process.threads) {
      stop_waiting(*thread);  // That stop is over.
      thread->tracer.reset();
    }
  }
  if (!process_has_turn && !domain.departing.contains(process.pid)) {
    wait_for_turn(recorder, task, {std::move(stopped), Exiting{}});
    return {};
  }
  const bool is_first = domain.departing.insert(process.pid).second;
  let_go_with_process(recorder, task, std::move(stopped));
  if (!is_first) return {};
  for (RecordedTask* thread : std::set{process.threads}) {
    if (!is_parked_to_die(*thread)) continue;
    let_go_with_process(recorder, *thread, std::move(stop_waiting(*thread)->task));
  }
  return {};
}

Result<> follow_death(Recorder& recorder, RecordedTask& task, const TaskDied& death) {
  const std::shared_ptr<Process> process = task.process;
  const item::Exit exit{recorded(process->pid), death.killed, death.code};
  if (!task.space) {
    log_stillbirth(recorder, std::get<Starting>(task.activity), exit);
    remove_task(recorder, task);
    return {};
  }

  const std::shared_ptr<AddressSpace> space = task.space;
  Domain& domain = *space->domain;
  if (domain.holder == &task) {
    if (task.tid != process->pid && std::holds_alternative<Gone>(task.activity)) {
      return end_thread(recorder, task);
    }
    // A kill has overtaken a stop, and the Exiting stop was taken for that one.
    close_turn(recorder, task, nullptr);
    process->is_dying = true;
    domain.departing.insert(process->pid);
  } else if (!std::holds_alternative<Gone>(task.activity) && !task.clear_tid.is_null()) {
    space->log_memory({task.clear_tid, sizeof(std::uint32_t)});  // Likewise, and late.
  }
  if (task.tid != process->pid) {
    remove_task(recorder, task);
    return {};
  }

  remove_siblings(recorder, task);
  remove_task(recorder, task);
  if (domain.departing.erase(process->pid) != 0) DREC_TRY(log_legacy(recorder, *process, *space));
  space->stream.append_exit(exit);
  retire_if_empty(recorder, *space);
  return {};
}

Result<> follow_exec(Recorder& recorder, RecordedTask& task) {
  const std::shared_ptr<AddressSpace> space = task.space;
  Process& process = *task.process;
  DREC_TRY(log_final_call(task));
  task.descriptors = std::make_shared<DescriptorTable>(task.descriptors->outputs());
  remove_siblings(recorder, task);
  leave_space(recorder, task);
  DREC_TRY(log_legacy(recorder, process, *space));

  const StreamId next = recorder.new_stream();
  space->log(item::LeaveByExec{recorded(process.pid), next});
  task.activity = Starting{next, space->stream.mark()};
  retire_if_empty(recorder, *space);

  task.signal_actions = std::make_shared<SignalActions>(*task.signal_actions);
  task.clear_tid = {};
  task.inner_id.reset();
  if (task.tid == process.pid) return {};
  recorder.cores.inherit(task.tid, process.pid);
  recorder.cores.forget(task.tid);
  auto entry = recorder.tasks.extract(task.tid);
  entry.key() = task.tid = process.pid;
  recorder.tasks.insert(std::move(entry));
  return {};
}

}  // namespace drec
