// Times in the kernel's forms.
#pragma once

#include <sys/time.h>

#include <chrono>
#include <ctime>
#include <optional>

namespace drec {

using Duration = std::chrono::nanoseconds;

// Nothing for a value that the kernel refuses. A "for ever" is cut to what can still be added to.
std::optional<Duration> to_duration(const std::timespec& time);
std::optional<Duration> to_duration(const timeval& time);

std::timespec to_timespec(Duration time);
timeval to_timeval(Duration time);

Duration real_reading(clockid_t id);

}  // namespace drec
