#include "replayer/timeline/guest_view.h"

#include "base/error.h"
#include "base/x86_64/register_numbers.h"
#include "tracer/control/x86_64/xsave.h"

namespace drec {

bool GuestView::is_drec_memory(Range range) const {
  return range.overlaps(kRuntimeArea) || playhead_.cache_memory().overlaps(range);
}

std::size_t GuestView::read_some(GuestAddress address, MutableByteView out) const {
  return read_from(space_.host.memory(), address, out);
}

std::size_t GuestView::read_from(const RemoteMemory& memory, GuestAddress address,
                                 MutableByteView out) const {
  // Free addresses lie around drec's own, so no read gets there from outside.
  if (is_drec_memory({address, 1})) return 0;
  out = out.first(memory.read_some(address, out));
  playhead_.patches().hide_jumps(address, out);
  playhead_.patches().hide_traps(address, out);
  return out.size();
}

Result<const GuestTasks::Task*> GuestView::task_of(RecordedTid thread) const {
  const auto& tasks = space_.state.tasks.all();
  if (const auto task = tasks.find(thread); task != tasks.end()) return &task->second;
  return make_error(ErrorKind::kInvalidArgument, "there is no thread {} at this time", raw(thread));
}

Result<Registers> GuestView::registers(RecordedTid thread) const {
  const GuestTasks::Task& task = *DREC_TRY(task_of(thread));
  Registers registers = task.saved ? task.saved->general : DREC_TRY(space_.host.task().registers());
  registers.rflags &= ~kResumeFlag;
  if (!task.entered_call) return outside_call(registers);
  // As the kernel shows a thread that is in a call.
  return interrupted_in_call({registers, task.entered_call->legacy}, -ENOSYS);
}

Result<ExtendedRegisters> GuestView::extended_registers(RecordedTid thread) const {
  const GuestTasks::Task& task = *DREC_TRY(task_of(thread));
  const StoppedTask& host = space_.host.task();
  if (!task.saved) return read_extended_registers(host);
  const XsaveImage current = DREC_TRY(XsaveImage::read(host));
  DREC_TRY(task.saved->extended.write(host));
  Result<ExtendedRegisters> registers = read_extended_registers(host);
  DREC_TRY(current.write(host));
  return registers;
}

Result<std::vector<TimelineMapping>> GuestView::mappings(const ReplayedFiles& files) const {
  std::vector<TimelineMapping> mappings;
  for (const MapsEntry& entry : DREC_TRY(read_maps(space_.host.tid()))) {
    if (entry.name == "[vsyscall]") continue;  // This machine's, and not the recording's.
    if (is_drec_memory(entry.range) || playhead_.patches().holds_stubs(entry.range)) continue;
    TimelineMapping& shown = mappings.emplace_back(
        TimelineMapping{entry.range, entry.protection, entry.shared, entry.offset, {}});
    const FileMapping* mapping = space_.state.mappings.find(entry.range.start);
    if (const auto file = mapping == nullptr ? nullptr : files.find(mapping->file)) {
      shown.path = file->path;
    }
  }
  return mappings;
}

}  // namespace drec
