#include "tracer/record/tasks/membership.h"

#include "base/descriptor_limit.h"
#include "tracer/record/chaos/chaos.h"
#include "tracer/record/domains/output_access.h"
#include "tracer/record/domains/turns.h"
#include "tracer/record/tasks/guest_tracers.h"

namespace drec {

RecordedTask& add_task(Recorder& recorder, RecordedTask task) {
  std::unique_ptr<RecordedTask>& added = recorder.tasks[task.tid];
  added = std::make_unique<RecordedTask>(std::move(task));
  added->process->threads.insert(added.get());
  added->thread_number = ++added->process->threads_ever;
  return *added;
}

void remove_task(Recorder& recorder, RecordedTask& task) {
  if (task.space) leave_space(recorder, task);
  task.process->threads.erase(&task);
  recorder.cores.forget(task.tid);
  recorder.scheduler->forget(task);
  if (recorder.chaos) forget_in_chaos(recorder, task);
  recorder.tasks.erase(LiveTid{task.tid});
}

AddressSpace& begin_space(Recorder& recorder, RecordedTask& task, RemoteMemory memory,
                          GuestRuntime runtime, std::shared_ptr<Domain> domain) {
  const auto& starting = std::get<Starting>(task.activity);
  auto space = std::make_shared<AddressSpace>(recorder, starting.stream, task.tid,
                                              std::move(memory), std::move(runtime));
  if (starting.origin) space->wait_for(*starting.origin);

  space->runtime.shared().is_steady = recorder.steady != nullptr;
  space->runtime.shared().descriptors = *recorder.watched;

  recorder.spaces.add(*space);
  constexpr std::size_t kDescriptorsPerSpace = 3;
  make_room_for_descriptors(kDescriptorsPerSpace * recorder.spaces.all().size());
  const bool is_alone = !domain;
  enter_domain(recorder, *space, std::move(domain));
  if (is_alone) space->domain->last_holder = task.tid;
  join_space(recorder, task, std::move(space));
  return *task.space;
}

void join_space(Recorder& recorder, RecordedTask& task, std::shared_ptr<AddressSpace> space) {
  task.space = std::move(space);
  task.space->tasks.insert(&task);
  note_members_changed(recorder, *task.space->domain);
}

void leave_space(Recorder& recorder, RecordedTask& task) {
  AddressSpace& space = *task.space;
  Domain& domain = *space.domain;
  stop_waiting(task);
  release_tracees(recorder, task);
  release_output(recorder, task);
  if (domain.holder == &task) end_turn(recorder, domain);
  if (domain.last_holder == task.tid) domain.last_holder.reset();
  if (std::holds_alternative<InCall>(task.activity)) task.activity = Gone{};
  task.call_memory.reset();
  space.tasks.erase(&task);
  for (const RecordedTask* other : space.tasks) {
    if (space.task() != task.tid) break;
    if (!std::holds_alternative<Gone>(other->activity)) space.use_task(other->tid);
  }
  note_members_changed(recorder, domain);
  task.space.reset();
}

void retire_if_empty(Recorder& recorder, AddressSpace& space) {
  if (!space.tasks.empty()) return;
  recorder.spaces.remove(space);
  recorder.output_order.forget(space);
  if (space.loaded_descriptors) space.loaded_descriptors->unload();
  for (const FileId file : space.open_files) --recorder.files.at(file).users;
  leave_domain(recorder, space);
  note_members_changed(recorder, *space.domain);
  recorder.ended_streams.push_back(space.stream.mark());
  recorder.events += space.stream.events();
}

void wait_for_ended_streams(Recorder& recorder, AddressSpace& space) {
  // The slack lets one job of a parallel build be replayed faster than another.
  constexpr std::ptrdiff_t kSlack = 8;
  std::vector<item::After>& ended = recorder.ended_streams;
  if (std::ssize(ended) < 2 * kSlack) return;
  for (auto mark = ended.begin(); mark != ended.end() - kSlack; ++mark) space.wait_for(*mark);
  ended.erase(ended.begin(), ended.end() - kSlack);
  ended.push_back(space.stream.mark());  // It stands for those.
}

}  // namespace drec
