#include "tracer/record/perturb/task_sight.h"

#include <sys/mman.h>

#include "tracer/record/task_state.h"

namespace drec {

TaskPath TaskSight::path() const { return guest_.task.path; }
LiveTid TaskSight::pid() const { return guest_.task.process->pid; }
LiveTid TaskSight::tid() const { return guest_.task.tid; }
unsigned TaskSight::thread_number() const { return guest_.task.thread_number; }
const MemoryReader& TaskSight::memory() const { return guest_.space.memory; }

std::vector<LoadedFile> TaskSight::files() const {
  std::vector<LoadedFile> files;
  for (const FileMapping& mapping : guest_.space.mappings.all()) {
    const MappedFile& file = guest_.recorder.files.at(mapping.file);
    files.push_back({mapping.range, mapping.offset, &file.descriptor, file.path,
                     (mapping.protection & PROT_EXEC) != 0});
  }
  return files;
}

}  // namespace drec
