#include "tracer/record/chaos/call_points.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>

#include "syscalls/describe.h"
#include "tracer/record/chaos/code_files.h"
#include "tracer/record/chaos/layout.h"
#include "tracer/record/chaos/points.h"
#include "tracer/record/guest_filters/verdicts.h"

namespace drec {
namespace {

using Numbers = std::initializer_list<std::uint32_t>;

// Nobody else sees them, and they see nobody.
bool is_private(std::uint32_t number) {
  const Numbers calls{SYS_brk,
                      SYS_mmap,
                      SYS_munmap,
                      SYS_mprotect,
                      SYS_mremap,
                      SYS_madvise,
                      SYS_arch_prctl,
                      SYS_set_tid_address,
                      SYS_set_robust_list,
                      SYS_rseq,
                      SYS_prlimit64,
                      SYS_getrlimit,
                      SYS_getpid,
                      SYS_gettid,
                      SYS_getuid,
                      SYS_geteuid,
                      SYS_getgid,
                      SYS_getegid,
                      SYS_getrandom,
                      SYS_getcpu,
                      SYS_uname,
                      SYS_sysinfo,
                      SYS_getcwd,
                      SYS_sched_getaffinity,
                      SYS_sigaltstack,
                      SYS_rt_sigreturn,
                      SYS_restart_syscall,
                      SYS_getrusage,
                      SYS_times};
  return std::ranges::count(calls, number) != 0 || reads_clock({number});
}

// A race needs a pause between a look and a change, or between two changes. One before the change
// serves for both, and most other calls belong to a program's start.
double weight_before(const Row& row, const Call& call) {
  const auto is_among = [&](Numbers calls) { return std::ranges::count(calls, call.number) != 0; };
  if (row.handling == Handling::kOpen || row.handling == Handling::kOpenAt) {
    const std::uint64_t flags = call.args[row.handling == Handling::kOpen ? 1 : 2];
    return (flags & (O_ACCMODE | O_CREAT)) != 0 ? 1 : 0.15;
  }
  if (is_among({SYS_fstat, SYS_newfstatat, SYS_stat, SYS_lstat, SYS_statx, SYS_access,
                SYS_faccessat, SYS_readlink, SYS_lseek, SYS_fcntl, SYS_ioctl, SYS_dup, SYS_dup2,
                SYS_dup3, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_getppid, SYS_getpgrp})) {
    return 0.1;
  }
  return is_among({SYS_read, SYS_pread64, SYS_close, SYS_getdents64, SYS_futex}) ? 0.25 : 1;
}

// Other processes cannot tell most of these from a pause before the next call.
double weight_after(const Row& row, const Call& call) {
  if (reads_clock(call)) return 1;
  return weight_before(row, call) * (row.handling == Handling::kNewTask ? 1 : 0.4);
}

Family family_after(const Call& call) {
  if (reads_date(call)) return Family::kDates;
  return reads_clock(call) ? Family::kStopwatches : Family::kCalls;
}

PauseSite site_of(PauseSite::Kind kind, const StoppedGuest& guest, const InCall& call) {
  return {.kind = kind,
          .offset = call.record.head.call.number,
          .context = context_of(*guest.task.chaos, call.site.registers)};
}

bool is_point(const StoppedGuest& guest, const InCall& call, Family family) {
  const Chaos& chaos = *guest.recorder.chaos;
  if (!chaos.temper.script.watches(family) || !has_points_left(chaos)) return false;
  const Call& asked = call.record.head.call;
  if (is_of_clocks(family)) return reads_clock(asked);
  return chaos.has_company && !is_private(asked.number) &&
         author_at(guest, call.site.registers.ip()) != Author::kLoader;
}

// The task may as well have stood still before the call. So it can read any time up to the end of
// its pause, provided that nothing calls the pause off.
void delay_reading(const StoppedGuest& guest, const InCall& call, std::int64_t result,
                   Pause& pause) {
  pause.reads_last_instant = pause.reads_last_instant && result == 0 && !call.plan.answer &&
                             !call.interruption && !guest.task.held && !guest.task.is_stepping() &&
                             move_to_last_instant(guest, call.record.head.call);
}

}  // namespace

void supervise_calls(Recorder& recorder) {
  const Chaos& chaos = *recorder.chaos;
  const bool looks = has_points_left(chaos);
  const bool all = looks && chaos.has_company && chaos.temper.script.watches(Family::kCalls);
  const bool clocks = looks && chaos.temper.script.watches_clocks();
  JudgedCalls calls = chaos.calendar.calls();
  calls.add(chaos.calls_of_others);
  if (chaos.temper.script.layout_seed) calls.add(SYS_mlockall);
  for (std::uint32_t number = 0; number <= JudgedCalls::kLast; ++number) {
    if (sets_timer({number}) || number == SYS_timer_delete ||
        (looks && number == SYS_sched_yield) || (clocks && reads_clock({number})) ||
        (all && !is_private(number))) {
      calls.add(number);
    }
  }
  recorder.supervised_calls = calls;
}

bool pauses_before(StoppedGuest& guest, const InCall& call) {
  Chaos& chaos = *guest.recorder.chaos;
  ChaosTask& task = *guest.task.chaos;
  const Call& asked = call.record.head.call;
  if (!chaos.has_company && (call.row->handling == Handling::kNewTask || sets_timer(asked))) {
    chaos.has_company = true;
    supervise_calls(guest.recorder);
    tell_runtime_of_filter(guest.task);
  }
  if (!has_points_left(chaos) && !std::exchange(chaos.has_spent_points, true)) {
    supervise_calls(guest.recorder);
  }
  if (chaos.has_spent_points) tell_runtime_of_filter(guest.task);
  if (!is_point(guest, call, Family::kCalls)) return false;

  const PauseSite site = site_of(PauseSite::Kind::kBeforeCall, guest, call);
  if (task.repeated_call == site) {
    task.repeated_call.reset();
    return false;
  }
  const PausePicker::Offer offer{.point = {.site = site},
                                 .weight = weight_before(*call.row, asked)};
  if (!pass_point(guest, offer, {call_name(asked.number)})) return false;
  task.repeated_call = site;
  return true;
}

Result<> perturb_plan(StoppedGuest& guest, InCall& call) {
  guest.recorder.chaos->calendar.plan(guest, call);
  return close_gap_before(guest, call.record.head.call);
}

std::int64_t perturb_result(StoppedGuest& guest, const InCall& call, std::int64_t result) {
  Chaos& chaos = *guest.recorder.chaos;
  const Call& asked = call.record.head.call;
  if (call.plan.repeats || is_restart(result)) return result;
  if (!is_error(result)) chaos.timers.follow(guest, asked, chaos.calendar.shift());
  if (asked.number == SYS_sched_yield) chaos.scheduler->demote(guest.task);

  const Family family = family_after(asked);
  if (is_point(guest, call, family)) {
    const Action action{call_name(asked.number)};
    const bool pauses =
        pass_point(guest,
                   {.point = {.site = site_of(PauseSite::Kind::kAfterCall, guest, call)},
                    .family = family,
                    .weight = weight_after(*call.row, asked)},
                   action);
    if (pauses) delay_reading(guest, call, result, guest.task.chaos->coming->pause);
    guest.task.chaos->last_call = action;
    guest.task.chaos->last_action.reset();
  }
  return call.plan.answer ? result : chaos.calendar.follow(guest, asked, result);
}

}  // namespace drec
