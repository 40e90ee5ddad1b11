#include "tracer/record/chaos/calendar.h"

#include <sys/stat.h>
#include <sys/syscall.h>

#include <cstddef>

#include "syscalls/x86_64/futex.h"
#include "tracer/record/chaos/armed_timers.h"
#include "tracer/record/clocks/guest_values.h"
#include "tracer/record/clocks/timeout_form.h"

namespace drec {
namespace {

using std::chrono::seconds;

seconds real_date() { return std::chrono::floor<seconds>(real_reading(CLOCK_REALTIME)); }

seconds offset_of_local_time(seconds date) {
  const std::time_t time = date.count();
  std::tm local{};
  return seconds{localtime_r(&time, &local) != nullptr ? local.tm_gmtoff : 0};
}

// It lies an hour ahead at least, so a time that has been moved is never taken for a real one.
seconds next_midnight(seconds now, bool is_local) {
  const seconds offset = is_local ? offset_of_local_time(now) : seconds{};
  return std::chrono::ceil<std::chrono::days>(now + offset + std::chrono::hours{2}) - offset;
}

// The argument that points to a time which is no length.
std::optional<std::size_t> deadline_argument(const Row& row, const Call& call) {
  if (call.number == rows::kSysFutexWaitv) return 3;
  if (call.number == rows::kSysFutexWait) return 4;
  const std::optional<TimeoutForm> form = timeout_form_of(row, call);
  return form && form->deadline_on ? std::optional{form->argument} : std::nullopt;
}

}  // namespace

bool reads_clock(const Call& call) {
  return call.number == SYS_clock_gettime || call.number == SYS_gettimeofday ||
         call.number == SYS_time;
}

bool reads_date(const Call& call) {
  if (call.number != SYS_clock_gettime) return reads_clock(call);
  const int clock = static_cast<int>(call.args[0]);
  return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ||
         clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI;
}

bool move_to_last_instant(const StoppedGuest& guest, const Call& call) {
  if (call.number == SYS_clock_gettime) {
    const int clock = static_cast<int>(call.args[0]);
    if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC) return false;
    overwrite(guest, call.args[1] + offsetof(std::timespec, tv_nsec), 999'999'999L);
    return true;
  }
  if (call.number != SYS_gettimeofday || call.args[0] == 0) return false;
  overwrite(guest, call.args[0] + offsetof(timeval, tv_usec), 999'999L);
  return true;
}

Calendar::Calendar(std::optional<Midnight> midnight) : start_(real_date()) {
  if (!midnight) return;
  shift_ = next_midnight(start_ + midnight->after_start, midnight->is_local) -
           midnight->after_start - start_;
}

JudgedCalls Calendar::calls() const {
  JudgedCalls calls;
  if (shift_ == seconds{}) return calls;
  for (const std::uint32_t number : std::initializer_list<std::uint32_t>{
           SYS_clock_gettime, SYS_gettimeofday, SYS_time, SYS_clock_nanosleep, SYS_futex,
           SYS_mq_timedsend, SYS_mq_timedreceive, SYS_stat, SYS_lstat, SYS_fstat, SYS_newfstatat,
           SYS_statx}) {
    calls.add(number);
  }
  return calls;
}

void Calendar::plan(const StoppedGuest& guest, InCall& call) const {
  if (shift_ == seconds{} || call.plan.answer) return;
  const Call& asked = call.record.head.call;
  const auto move_back = [&](std::timespec& time) {
    if (!is_date(to_duration(time).value_or(Duration{}))) return false;
    time.tv_sec -= shift_.count();
    return true;
  };
  if (asked.number == SYS_timer_settime || asked.number == SYS_timerfd_settime) {
    std::optional<itimerspec> setting = load<itimerspec>(guest, asked.args[2]);
    if ((asked.args[1] & TIMER_ABSTIME) != 0 && setting && move_back(setting->it_value)) {
      substitute(guest, call, 2, *setting);
    }
  } else if (const std::optional<std::size_t> argument = deadline_argument(*call.row, asked)) {
    std::optional<std::timespec> deadline = load<std::timespec>(guest, asked.args[*argument]);
    if (!deadline || !move_back(*deadline)) return;
    substitute(guest, call, *argument, *deadline);
  }
}

std::int64_t Calendar::follow(const StoppedGuest& guest, const Call& call,
                              std::int64_t result) const {
  if (shift_ == seconds{} || is_error(result)) return result;
  if (reads_date(call)) move_reading(guest, call.args[call.number == SYS_clock_gettime ? 1 : 0]);
  switch (call.number) {
    case SYS_time:
      return result + shift_.count();
    case SYS_stat:
    case SYS_lstat:
    case SYS_fstat:
    case SYS_newfstatat:
      move_file_times(guest, call.args[call.number == SYS_newfstatat ? 2 : 1],
                      {offsetof(struct stat, st_atim), offsetof(struct stat, st_mtim),
                       offsetof(struct stat, st_ctim)});
      return result;
    case SYS_statx:
      move_file_times(guest, call.args[4],
                      {offsetof(struct statx, stx_atime), offsetof(struct statx, stx_btime),
                       offsetof(struct statx, stx_ctime), offsetof(struct statx, stx_mtime)});
      return result;
    default:
      return result;
  }
}

void Calendar::move_reading(const StoppedGuest& guest, std::uint64_t address) const {
  if (const auto date = load<seconds>(guest, address)) overwrite(guest, address, *date + shift_);
}

// Older ones stay, since programs compare them with times that they have stored.
void Calendar::move_file_times(const StoppedGuest& guest, std::uint64_t status,
                               std::initializer_list<std::size_t> fields) const {
  const seconds now = real_date();
  for (const std::size_t field : fields) {
    const std::optional<seconds> date = load<seconds>(guest, status + field);
    // Files get their times from a clock that lags.
    if (date && *date >= start_ - seconds{1} && *date <= now) move_reading(guest, status + field);
  }
}

}  // namespace drec
