#include "tracer/record/domains/turns.h"

#include <algorithm>

#include "base/error.h"
#include "syscalls/describe.h"
#include "tracer/record/domains/shared_files.h"
#include "tracer/record/guest_filters/verdicts.h"
#include "tracer/record/supervised_call.h"

namespace drec {
namespace {

using Clock = Domain::Clock;

// An interruption can find the holder where nothing can be done, such as inside the runtime.
constexpr std::chrono::microseconds kBetweenInterruptions{500};

void add_mark(Domain& domain, item::After mark) {
  std::uint64_t& items = domain.marks[mark.stream];
  items = std::max(items, mark.items);
}

// Nobody runs in `from`. The holder of `into` goes on, as it cannot have seen the others yet.
void merge(Recorder& recorder, Domain& from, Domain& into) {
  const std::shared_ptr<Domain> keep_alive = from.shared_from_this();
  for (AddressSpace* space : std::exchange(from.spaces, {})) {
    space->domain = into.shared_from_this();
    into.spaces.push_back(space);
  }
  into.ready.insert(into.ready.end(), from.ready.begin(), from.ready.end());
  from.ready.clear();
  for (const auto& [stream, items] : from.marks) add_mark(into, {stream, items});
  into.files.merge(from.files);
  into.wanted_files.merge(from.wanted_files);
  from.wanted_files.clear();
  recorder.domains.erase(&from);
  note_members_changed(recorder, into);
}

// False if the domain has become part of another for that.
bool obtain_files(Recorder& recorder, Domain& domain) {
  if (domain.wanted_files.empty()) return true;
  for (const FileId file : domain.wanted_files) {
    if (Domain* other = find_other_user(recorder, domain, file)) {
      merge(recorder, domain, *other);
      return false;
    }
  }
  domain.files.merge(domain.wanted_files);
  domain.wanted_files.clear();
  for (const item::After mark : marks_of_everything(recorder)) add_mark(domain, mark);
  return true;
}

bool is_idle(const RecordedTask& holder) {
  return holder.idle_from && *holder.idle_from <= Clock::now();
}

// The others come to a stop by themselves.
bool needs_interrupting(const RecordedTask& holder) {
  if (const auto* call = std::get_if<InCall>(&holder.activity)) {
    const Handling handling = call->row->handling;
    return call->row->blocks != Blocks::kNever && handling != Handling::kExec &&
           handling != Handling::kNewTask;
  }
  return std::holds_alternative<InGuest>(holder.activity) && !holder.held && !holder.preemption;
}

// No interruption ends a wait for a disk, for a file system that a guest serves, or inside an exec.
Clock::time_point watch_overdue(Recorder& recorder, Domain& domain, Clock::time_point now) {
  constexpr unsigned kSecondsInSilence = 5;
  if (domain.next_count && now < *domain.next_count) return *domain.next_count;
  if (domain.seconds_overdue++ == kSecondsInSilence) {
    const auto* call = std::get_if<InCall>(&domain.holder->activity);
    recorder.warnings.add(fmt::format(
        "thread {} has been in {} for {} s, where drec cannot let the threads run that share its "
        "memory; if it waits for one of them, the recording hangs",
        raw(domain.holder->tid), call != nullptr ? call_name(call->issued.number) : "the kernel",
        kSecondsInSilence));
  }
  return domain.next_count.emplace(now + std::chrono::seconds{1});
}

}  // namespace

void enter_domain(Recorder& recorder, AddressSpace& space, std::shared_ptr<Domain> domain) {
  space.domain = domain ? std::move(domain) : std::make_shared<Domain>();
  space.domain->spaces.push_back(&space);
  recorder.domains.insert(space.domain.get());
}

void leave_domain(Recorder& recorder, AddressSpace& space) {
  Domain& domain = *space.domain;
  std::erase(domain.spaces, &space);
  if (domain.spaces.empty()) recorder.domains.erase(&domain);
  add_mark(domain, space.stream.mark());
}

std::size_t count_tasks(const Domain& domain) {
  std::size_t count = 0;
  for (const AddressSpace* space : domain.spaces) count += space->tasks.size();
  return count;
}

bool is_shared(const Domain& domain) {
  return domain.spaces.size() > 1 || (!domain.spaces.empty() && domain.spaces[0]->tasks.size() > 1);
}

void note_members_changed(Recorder& recorder, Domain& domain) {
  for (AddressSpace* space : domain.spaces) space->runtime.shared().takes_turns = is_shared(domain);
  recorder.unsettled.push_back(domain.shared_from_this());
}

void wait_for_turn(Recorder& recorder, RecordedTask& task, Parked parked) {
  Domain& domain = *task.space->domain;
  if (!task.parked && !task.tracer && !task.is_paused) domain.ready.push_back(&task);
  task.parked = std::move(parked);
  recorder.unsettled.push_back(domain.shared_from_this());
}

std::optional<Parked> stop_waiting(RecordedTask& task) {
  if (task.parked) std::erase(task.space->domain->ready, &task);
  return std::exchange(task.parked, std::nullopt);
}

void begin_turn(RecordedTask& task) {
  AddressSpace& space = *task.space;
  Domain& domain = *space.domain;
  domain.holder = &task;
  for (const auto& [stream, items] : std::exchange(domain.marks, {}))
    space.wait_for({stream, items});
  if (std::exchange(domain.last_holder, task.tid) != task.tid) {
    space.stream.append_switch({recorded(task.process->pid), recorded(task.tid)});
  }
  space.use_task(task.tid);
  task.descriptors->load_into(space);
  space.runtime.shared().task.blocked_signals = task.saved_mask;
  space.runtime.shared().task.signals_not_default = task.signal_actions->not_default();
  tell_runtime_of_filter(task);
  space.stream.reclaim_buffer();
}

void end_turn(Recorder& recorder, Domain& domain) {
  RecordedTask& task = *std::exchange(domain.holder, nullptr);
  if (std::holds_alternative<InCall>(task.activity)) log_call_so_far(task);
  task.saved_mask = task.space->runtime.shared().task.blocked_signals;
  task.idle_from.reset();
  add_mark(domain, task.space->stream.mark());
  domain.slice_end.reset();
  domain.slice_is_strict = domain.slice_is_over = false;
  domain.seconds_overdue = 0;
  domain.next_count.reset();
  recorder.unsettled.push_back(domain.shared_from_this());
}

bool must_yield(const Domain& domain) {
  return !domain.wanted_files.empty() || (domain.slice_is_over && !domain.ready.empty());
}

RecordedTask* pass_turn(Recorder& recorder, Domain& domain) {
  if (domain.ready.empty() || domain.is_frozen) return nullptr;
  if (domain.holder != nullptr && is_idle(*domain.holder)) {
    recorder.scheduler->note_asleep(*domain.holder);
    end_turn(recorder, domain);
  }
  if (domain.holder != nullptr || !domain.departing.empty()) return nullptr;
  if (!obtain_files(recorder, domain)) return nullptr;

  RecordedTask* next = domain.ready[recorder.scheduler->choose(domain.ready, domain.last_holder)];
  begin_turn(*next);
  return next;
}

Clock::time_point keep_slice(Recorder& recorder, Domain& domain, Clock::time_point now) {
  if (domain.holder == nullptr || (domain.ready.empty() && domain.wanted_files.empty())) {
    return Clock::time_point::max();
  }
  RecordedTask& holder = *domain.holder;
  if (holder.idle_from) {
    if (domain.ready.empty()) return Clock::time_point::max();
    if (*holder.idle_from <= now) recorder.unsettled.push_back(domain.shared_from_this());
    return *holder.idle_from;
  }
  if (!domain.slice_end) {
    const Slice slice = recorder.scheduler->slice_for(holder);
    domain.slice_end = now + slice.length;
    domain.slice_is_strict = slice.is_strict;
  }
  if (now < *domain.slice_end) return *domain.slice_end;

  domain.slice_is_over = true;
  if (needs_interrupting(holder) && !holder.interrupted) {
    holder.space->stream.request_stop();
    holder.interrupt();
    domain.slice_end = now + kBetweenInterruptions;
  }
  // A position may be put off for long, to pay for slow ones.
  if ((holder.preemption || holder.held) && !holder.interrupted) return Clock::time_point::max();
  return watch_overdue(recorder, domain, now);
}

}  // namespace drec
