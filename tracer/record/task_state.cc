#include "tracer/record/task_state.h"

namespace drec {

void RecordedTask::interrupt() {
  interrupted = true;
  stops_in_doubt = 3;
  RunningTask{tid}.interrupt();
}

void RecordedTask::note_stop(const Stop& stop) {
  interrupted = false;
  if (std::holds_alternative<Interrupted>(stop)) stops_in_doubt = 0;
  if (stops_in_doubt > 0) --stops_in_doubt;
}

GuestAddress StoppedGuest::call_memory() const {
  return task.call_memory ? task.call_memory->start : GuestRuntime::scratch_address();
}

GuestAddress StoppedGuest::place_for_call(ByteView bytes, std::size_t offset) const {
  if (!task.call_memory) return space.runtime.place_in_scratch(bytes, offset);
  static_cast<void>(
      space.memory.write(call_memory() + offset, bytes));  // It fails only for the dead.
  return call_memory() + offset;
}

}  // namespace drec
