#include "tracer/record/steady/child_waits.h"

#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "tracer/record/clocks/guest_values.h"
#include "tracer/record/steady/clock_readings.h"
#include "tracer/record/steady/steady_state.h"

namespace drec {
namespace {

struct ChildReport {
  pid_t child = 0;  // Zero if none had anything to report.
  bool was_for_any = false;
  bool has_ended = false;
  bool is_reaped = false;
  std::uint64_t usage = 0;
};

ChildReport report_of_wait4(const StoppedGuest& guest, const Call& call, std::int64_t result) {
  const int status = load<int>(guest, call.args[1]).value_or(0);
  const bool has_ended = WIFEXITED(status) || WIFSIGNALED(status);
  return {static_cast<pid_t>(result), static_cast<pid_t>(call.args[0]) <= 0, has_ended, has_ended,
          call.args[3]};
}

ChildReport report_of_waitid(const StoppedGuest& guest, const Call& call) {
  const siginfo_t info = load<siginfo_t>(guest, call.args[2]).value_or(siginfo_t{});
  const auto type = static_cast<idtype_t>(call.args[0]);
  const bool has_ended =
      info.si_code == CLD_EXITED || info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED;
  return {info.si_pid, type == P_ALL || type == P_PGID, has_ended,
          has_ended && (call.args[3] & WNOWAIT) == 0, call.args[4]};
}

}  // namespace

void follow_child_wait(const StoppedGuest& guest, const Call& call, std::int64_t result) {
  if (result < 0) return;
  const ChildReport report = call.number == SYS_wait4 ? report_of_wait4(guest, call, result)
                                                      : report_of_waitid(guest, call);
  SteadyProcess& parent = *guest.task.steady->process;
  if (report.child == 0 || (report.was_for_any && parent.children.size() > 1)) {
    guest.recorder.steady->noise.add(Noise::kChildren);
  }
  if (report.child == 0) return;

  Duration cpu_time{};
  const auto known = parent.children.find(LiveTid{report.child});
  if (known != parent.children.end() && report.has_ended) {
    const SteadyProcess& child = *known->second;
    cpu_time = child.clock.cpu_time() + child.cpu_time_of_children;
    parent.clock.advance_to(child.clock.elapsed());
    parent.has_followed_real_time |= child.has_followed_real_time;
    if (report.is_reaped) {
      parent.cpu_time_of_children += cpu_time;
      parent.children.erase(known);
    }
  }
  replace_usage(guest, report.usage, cpu_time);
}

}  // namespace drec
