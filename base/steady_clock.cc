#include "base/steady_clock.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/x86_64/own_traps.h"

namespace drec {

SteadyClock::time_point SteadyClock::now() {
  if (!OwnTraps::are_set()) return steady_clock::now();
  timespec time{};
  syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
  return time_point{std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec}};
}

}  // namespace drec
