#include "tracer/record/guest_filters/verdicts.h"

#include <algorithm>

#include "tracer/record/tasks/departures.h"
#include "tracer/record/x86_64/seccomp_data.h"

namespace drec {
namespace {

constexpr std::uint32_t kHighestErrno = 4095;

// The kernel leaves the call's number as its result.
CallPlan plan_signal(const seccomp_data& call, int number, std::uint32_t verdict) {
  constexpr int kRaisedBySeccomp = 1;
  ForcedSignal forced{.info = {},
                      .is_fatal = (verdict & SECCOMP_RET_ACTION_FULL) != SECCOMP_RET_TRAP};
  forced.info.si_signo = number;
  forced.info.si_code = kRaisedBySeccomp;
  forced.info.si_errno = static_cast<int>(verdict & SECCOMP_RET_DATA);
  forced.info.si_call_addr = reinterpret_cast<void*>(call.instruction_pointer);
  forced.info.si_syscall = call.nr;
  forced.info.si_arch = call.arch;
  return {.answer = call.nr, .conclude = [forced](StoppedGuest& after, std::int64_t) {
            after.task.forced_signal = forced;
            return Result<>{};
          }};
}

// No signal ends one thread alone, so it is made to exit.
CallPlan plan_end_of_thread(const CallSite& site) {
  return {.answer = -ENOSYS,
          .conclude = [registers = before_exit(site)](StoppedGuest& after, std::int64_t) {
            after.task.guest_filter.reset();
            tell_runtime_of_filter(after.task);
            after.stopped.set_registers(about_to_run(registers));
            after.space.log(item::SetRegisters{registers});
            return Result<>{};
          }};
}

}  // namespace

void tell_runtime_of_filter(const RecordedTask& task) {
  JudgedCalls& judged = task.space->runtime.shared().task.judged_calls;
  judged = task.space->supervised_calls();
  if (task.guest_filter) judged.add(task.guest_filter->judged_calls());
}

std::optional<CallPlan> apply_guest_filter(const StoppedGuest& guest, const CallSite& site) {
  const GuestFilter* filter = guest.task.guest_filter.get();
  // Natively the vDSO makes no call.
  if (filter == nullptr || guest.space.vdso.contains(site.registers.ip())) return std::nullopt;
  const seccomp_data call = seccomp_data_of(site);
  const std::uint32_t verdict = filter->verdict(call);
  switch (verdict & SECCOMP_RET_ACTION_FULL) {
    case SECCOMP_RET_ALLOW:
    case SECCOMP_RET_LOG:
      return std::nullopt;
    case SECCOMP_RET_ERRNO:
      return CallPlan{.answer = -std::int64_t{std::min(verdict & SECCOMP_RET_DATA, kHighestErrno)}};
    case SECCOMP_RET_TRACE:  // The guest has neither a tracer nor a listener.
    case SECCOMP_RET_USER_NOTIF:
      return CallPlan{.answer = -ENOSYS};
    case SECCOMP_RET_KILL_THREAD:
      if (has_live_sibling(guest.task)) return plan_end_of_thread(site);
      break;
    default:
      break;
  }
  return plan_signal(call, filter->mode() == GuestFilter::Mode::kStrict ? SIGKILL : SIGSYS,
                     verdict);
}

}  // namespace drec
