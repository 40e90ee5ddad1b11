#include "tracer/record/clocks/timeout_form.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "tracer/record/clocks/guest_values.h"

namespace drec {
namespace {

using TimeoutKind = rows::Timeout::Kind;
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

template <typename T>
std::optional<Duration> load_duration(const AddressSpace& space, std::uint64_t address) {
  const std::optional<T> time = load<T>(space, address);
  return time ? to_duration(*time) : std::nullopt;
}

}  // namespace

std::optional<TimeoutForm> timeout_form_of(const Row& row, const Call& call) {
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

std::optional<Duration> stated_time(const AddressSpace& space, const TimeoutForm& form,
                                    const Call& call) {
  const std::uint64_t argument = call.args[form.argument];
  if (form.type == Type::kTimespec) return load_duration<std::timespec>(space, argument);
  if (form.type == Type::kTimeval) return load_duration<timeval>(space, argument);
  const int count = static_cast<int>(argument);
  return count < 0 ? std::nullopt : std::optional<Duration>{std::chrono::milliseconds{count}};
}

}  // namespace drec
