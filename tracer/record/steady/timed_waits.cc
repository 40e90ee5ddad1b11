#include "tracer/record/steady/timed_waits.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>

#include "preload/noisy_calls.h"
#include "tracer/record/steady/guest_values.h"
#include "tracer/record/steady/steady_state.h"
#include "tracer/record/steady/time_values.h"

namespace drec {
namespace {

using TimeoutKind = rows::Timeout::Kind;

constexpr std::chrono::seconds kMostUncounted{2};

// Where a call has its time-out, and how it says that the time is up.
struct TimeoutForm {
  enum class Type { kMilliseconds, kTimespec, kTimeval };

  std::size_t argument = 0;
  Type type = Type::kTimespec;
  std::int64_t result_at_end = 0;
  std::optional<clockid_t> deadline_on{};  // If it is no length.
  bool is_updated = false;                 // With the time left.
};

using Type = TimeoutForm::Type;

TimeoutForm form_of_futex(const Call& call) {
  const int operation = static_cast<int>(call.args[1]);
  const int command = operation & FUTEX_CMD_MASK;
  TimeoutForm form{.argument = 3, .result_at_end = -ETIMEDOUT};
  if (command == FUTEX_WAIT) return form;
  const bool is_date = command == FUTEX_LOCK_PI || (operation & FUTEX_CLOCK_REALTIME) != 0;
  form.deadline_on = is_date ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  return form;
}

std::optional<TimeoutForm> form_of(const Row& row, const Call& call) {
  switch (call.number) {
    case SYS_nanosleep:
      return TimeoutForm{.argument = 0};
    case SYS_clock_nanosleep:
      if ((call.args[1] & TIMER_ABSTIME) == 0) return TimeoutForm{.argument = 2};
      return TimeoutForm{.argument = 2, .deadline_on = static_cast<clockid_t>(call.args[0])};
    case SYS_futex:
      return form_of_futex(call);
    case SYS_mq_timedsend:
    case SYS_mq_timedreceive:
      return TimeoutForm{.argument = 4, .result_at_end = -ETIMEDOUT, .deadline_on = CLOCK_REALTIME};
    case SYS_poll:
      return TimeoutForm{.argument = 2, .type = Type::kMilliseconds};
    case SYS_select:
      return TimeoutForm{.argument = 4, .type = Type::kTimeval, .is_updated = true};
    case SYS_semtimedop:
    case SYS_rt_sigtimedwait:
      return TimeoutForm{.argument = row.timeout.argument, .result_at_end = -EAGAIN};
    default:
      break;
  }
  const TimeoutKind kind = row.timeout.kind;
  if (kind == TimeoutKind::kNone) return std::nullopt;
  return TimeoutForm{
      .argument = row.timeout.argument,
      .type = kind == TimeoutKind::kMilliseconds ? Type::kMilliseconds : Type::kTimespec,
      .is_updated = kind == TimeoutKind::kUpdatedTimespec};
}

template <typename T>
std::optional<Duration> load_duration(const StoppedGuest& guest, std::uint64_t address) {
  const std::optional<T> time = load<T>(guest, address);
  return time ? to_duration(*time) : std::nullopt;
}

std::optional<Duration> stated_time(const StoppedGuest& guest, Type type, std::uint64_t argument) {
  if (type == Type::kTimespec) return load_duration<std::timespec>(guest, argument);
  if (type == Type::kTimeval) return load_duration<timeval>(guest, argument);
  const int count = static_cast<int>(argument);
  return count < 0 ? std::nullopt : std::optional<Duration>{std::chrono::milliseconds{count}};
}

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
  const std::optional<TimeoutForm> form = form_of(*call.row, asked);
  // A socket's SO_RCVTIMEO and SO_SNDTIMEO are not among the call's arguments.
  if (!form && !moves_bytes(*call.row)) return;
  std::optional<Duration> length =
      form ? stated_time(guest, form->type, asked.args[form->argument]) : Duration::max();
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
  const std::optional<TimeoutForm> form = form_of(*call.row, asked);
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
  if (form->type == Type::kTimeval) {
    overwrite(guest, address, to_timeval(wait->length - passed));
  } else {
    overwrite(guest, address, to_timespec(wait->length - passed));
  }
}

}  // namespace drec
