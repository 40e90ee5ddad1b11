#include "tracer/record/steady/timed_waits.h"

#include <sys/syscall.h>

#include <algorithm>

#include "preload/noisy_calls.h"
#include "tracer/record/clocks/guest_values.h"
#include "tracer/record/clocks/time_values.h"
#include "tracer/record/clocks/timeout_form.h"
#include "tracer/record/steady/steady_state.h"

namespace drec {
namespace {

constexpr std::chrono::seconds kMostUncounted{2};

// Returns the length of the wait.
Duration translate_deadline(const StoppedGuest& guest, InCall& call, std::size_t argument,
                            clockid_t clock, Duration deadline) {
  const Duration length =
      std::max(deadline - guest.task.steady->process->clock.reading(clock), Duration{});
  if (call.record.head.call.number == SYS_clock_nanosleep) {
    // As a length, since its clock may be one that only the guest can read.
    Call& sleep = substitute(guest, call, argument, to_timespec(length));
    sleep.args[1] &= ~std::uint64_t{TIMER_ABSTIME};
    sleep.args[3] = 0;
  } else {
    substitute(guest, call, argument, to_timespec(real_reading(clock) + length));
  }
  return length;
}

std::uint64_t place_for_time_left(const Call& sleep) {
  if (sleep.number == SYS_nanosleep) return sleep.args[1];
  return sleep.number == SYS_clock_nanosleep ? sleep.args[3] : 0;
}

// How much of a wait that has ended early the guest is to see.
Duration count_early_end(SteadyProcess& process, const TimedWait& wait, std::int64_t result) {
  const Duration real = std::min(real_reading(CLOCK_MONOTONIC) - wait.start.real, wait.length);
  if (real == Duration::zero()) return real;
  if (result != -EINTR && !is_restart(result) && process.uncounted_waiting < kMostUncounted) {
    process.uncounted_waiting += real;
    return {};
  }
  process.has_followed_real_time = true;
  return real;
}

}  // namespace

void plan_timed_wait(const StoppedGuest& guest, InCall& call) {
  SteadyTask& task = *guest.task.steady;
  const Call& asked = call.record.head.call;
  const std::optional<TimeoutForm> form = timeout_form_of(*call.row, asked);
  // A socket's SO_RCVTIMEO and SO_SNDTIMEO are not among the call's arguments.
  if (!form && !moves_bytes(*call.row)) return;
  std::optional<Duration> length = form ? stated_time(guest.space, *form, asked) : Duration::max();
  if (!length) return;
  if (form && form->deadline_on) {
    length = translate_deadline(guest, call, form->argument, *form->deadline_on, *length);
  }
  task.wait = {{task.process->clock.elapsed(), real_reading(CLOCK_MONOTONIC)},
               *length,
               load<std::timespec>(guest, place_for_time_left(call.planned()))};
}

void follow_timed_wait(const StoppedGuest& guest, const InCall& call, std::int64_t result) {
  const std::optional<TimedWait> wait = std::exchange(guest.task.steady->wait, std::nullopt);
  if (!wait) return;
  SteadyProcess& process = *guest.task.steady->process;
  const Call& asked = call.record.head.call;
  const std::optional<TimeoutForm> form = timeout_form_of(*call.row, asked);
  if (!form && result != -EAGAIN) return;
  const bool has_run_out = form && result == form->result_at_end;
  const Duration passed = has_run_out ? wait->length : count_early_end(process, *wait, result);
  process.clock.advance_to(wait->start.elapsed + passed);

  // An ignored signal may have made the kernel store one.
  if (has_run_out && wait->unused_time_left) {
    overwrite(guest, place_for_time_left(asked), *wait->unused_time_left);
  }
  if (!form || !form->is_updated) return;
  const std::uint64_t address = asked.args[form->argument];
  if (form->type == TimeoutForm::Type::kTimeval) {
    overwrite(guest, address, to_timeval(wait->length - passed));
  } else {
    overwrite(guest, address, to_timespec(wait->length - passed));
  }
}

}  // namespace drec
