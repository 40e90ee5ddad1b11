#include "tracer/record/chaos/idleness.h"

#include <sys/syscall.h>

#include <algorithm>
#include <cstdlib>

#include "base/process_maps.h"
#include "syscalls/table.h"
#include "tracer/record/chaos/armed_timers.h"
#include "tracer/record/clocks/timeout_form.h"

namespace drec {
namespace {

// As ps shows it.
char state_of(LiveTid task) {
  const Result<std::string> line = read_whole_file(proc_path(task, "stat"));
  const std::size_t name_end = line ? line->rfind(") ") : std::string::npos;
  return name_end == std::string::npos ? '?' : (*line)[name_end + 2];
}

// The kernel knows it even if the runtime has made the call.
std::optional<Call> call_asleep_in(LiveTid task) {
  Result<std::string> line = read_whole_file(proc_path(task, "syscall"));
  if (!line) return std::nullopt;
  char* next = nullptr;
  const long number = std::strtol(line->data(), &next, 10);
  if (next == line->data() || number < 0) return std::nullopt;
  Call call{static_cast<std::uint32_t>(number)};
  for (std::uint64_t& argument : call.args) argument = std::strtoull(next, &next, 16);
  return call;
}

bool may_time_out(const AddressSpace& space, const Call& call, Duration span) {
  if (call.number == SYS_restart_syscall) return true;
  const std::optional<TimeoutForm> form = timeout_form_of(find_row(call), call);
  const std::optional<Duration> time = form ? stated_time(space, *form, call) : std::nullopt;
  if (!time) return false;
  if (!form->deadline_on) return *time <= span;
  return *time - real_reading(is_date(*time) ? CLOCK_REALTIME : CLOCK_MONOTONIC) <= span;
}

bool is_idle(const RecordedTask& task, Duration span) {
  if (task.is_paused || task.process->is_stopped) return true;
  if (task.parked) return false;
  const char state = state_of(task.tid);
  // A leader that has exited waits for its threads.
  if (state == 'Z') return task.tid == task.process->pid && task.process->threads.size() > 1;
  const auto* supervised = std::get_if<InCall>(&task.activity);
  if (state == 'D') return supervised != nullptr && supervised->has_child;  // After a vfork.
  if (state != 'S' || !task.space) return false;
  const std::optional<Call> call = call_asleep_in(task.tid);
  return call && !may_time_out(*task.space, *call, span);
}

}  // namespace

bool are_all_idle(const Recorder& recorder, Duration span) {
  return std::ranges::all_of(recorder.tasks,
                             [&](const auto& entry) { return is_idle(*entry.second, span); });
}

}  // namespace drec
