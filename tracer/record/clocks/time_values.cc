#include "tracer/record/clocks/time_values.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

namespace drec {
namespace {

using std::chrono::microseconds;
using std::chrono::seconds;

constexpr seconds kLongest{std::int64_t{1} << 32};
constexpr long kMicrosecondsPerSecond = 1'000'000;

}  // namespace

std::optional<Duration> to_duration(const std::timespec& time) {
  const Duration fraction{time.tv_nsec};
  if (time.tv_sec < 0 || time.tv_nsec < 0 || fraction >= seconds{1}) return std::nullopt;
  return std::min(seconds{time.tv_sec}, kLongest) + fraction;
}

// select() takes any number of microseconds.
std::optional<Duration> to_duration(const timeval& time) {
  if (time.tv_sec < 0 || time.tv_usec < 0) return std::nullopt;
  const seconds whole{std::min(time.tv_sec, kLongest.count()) +
                      time.tv_usec / kMicrosecondsPerSecond};
  return std::min(whole, kLongest) + microseconds{time.tv_usec % kMicrosecondsPerSecond};
}

std::timespec to_timespec(Duration time) {
  return {time / seconds{1}, (time % seconds{1}).count()};
}

timeval to_timeval(Duration time) {
  return {time / seconds{1}, time % seconds{1} / microseconds{1}};
}

Duration real_reading(clockid_t id) {
  std::timespec time{};
  syscall(SYS_clock_gettime, id, &time);  // The vDSO would set off the supervisor's own traps.
  return seconds{time.tv_sec} + Duration{time.tv_nsec};
}

}  // namespace drec
