#include "tracer/record/tasks/task_ids.h"

#include <cstdlib>

#include "base/descriptor.h"
#include "base/process_maps.h"
#include "tracer/record/guest_files.h"

namespace drec {
namespace {

// The line has an id for each namespace, the innermost last.
pid_t read_own_id(LiveTid task) {
  const Result<std::string> status = read_whole_file(proc_path(task, "status"));
  const std::size_t line = status ? status->find("\nNSpid:") : std::string::npos;
  if (line == std::string::npos) return raw(task);
  const std::size_t last = status->rfind('\t', status->find('\n', line + 1));
  return static_cast<pid_t>(std::strtol(status->c_str() + last, nullptr, 10));
}

const InnerId& inner_id(RecordedTask& task) {
  if (!task.inner_id) {
    task.inner_id = {link_target(proc_path(task.tid, "ns/pid")), read_own_id(task.tid)};
  }
  return *task.inner_id;
}

}  // namespace

RecordedTask* find_task(Recorder& recorder, LiveTid id) {
  const auto found = recorder.tasks.find(id);
  return found == recorder.tasks.end() ? nullptr : found->second.get();
}

RecordedTask* find_task(Recorder& recorder, RecordedTask& viewer, pid_t id) {
  if (!has_own_ids(viewer)) return find_task(recorder, LiveTid{id});
  const InnerId wanted{inner_id(viewer).pid_namespace, id};
  for (const auto& [tid, task] : recorder.tasks) {
    if (inner_id(*task) == wanted) return task.get();
  }
  return nullptr;
}

bool has_own_ids(RecordedTask& task) {
  return inner_id(task).pid_namespace != link_target("/proc/self/ns/pid");
}

}  // namespace drec
