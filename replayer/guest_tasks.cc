#include "replayer/guest_tasks.h"

#include "base/error.h"
#include "tracer/control/x86_64/call_state.h"

namespace drec {

void GuestTasks::start_first(RecordedTid pid, RecordedTid tid) {
  tasks_ = {{tid, Task{pid}}};
  pid_ = pid;
  tid_ = tid;
}

Result<> GuestTasks::start(const item::StartTask& start, StoppedTask& host) {
  if (tasks_.empty()) {
    start_first(start.pid, start.tid);
    host.set_registers(about_to_run(start.general));
    return {};
  }
  if (start.tid == tid_ || tasks_.contains(start.tid)) {
    return make_error(ErrorKind::kBadLog, "the log starts thread {} twice", raw(start.tid));
  }
  tasks_[start.tid] = {start.pid, SavedRegisters{start.general, DREC_TRY(XsaveImage::read(host))}};
  return {};
}

Result<> GuestTasks::switch_to(const item::Switch& turn, StoppedTask& host) {
  const auto next = tasks_.find(turn.tid);
  if (next == tasks_.end() || next->second.pid != turn.pid) {
    return make_error(ErrorKind::kBadLog, "the log switches to thread {}, which is not running",
                      raw(turn.tid));
  }
  const std::optional<SavedRegisters> saved = std::exchange(next->second.saved, std::nullopt);
  if (!saved) return {};
  if (const auto current = tasks_.find(tid_); current != tasks_.end()) {
    const Registers general = DREC_TRY(host.registers());
    current->second.saved = {general, DREC_TRY(XsaveImage::read(host))};
  }
  pid_ = turn.pid;
  tid_ = turn.tid;
  host.set_registers(about_to_run(saved->general));
  return saved->extended.write(host);
}

void GuestTasks::end_process(RecordedTid pid) {
  std::erase_if(tasks_, [&](const auto& task) { return task.second.pid == pid; });
}

}  // namespace drec
