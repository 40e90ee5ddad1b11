#include "tracer/record/steady/virtual_clock.h"

#include <algorithm>

namespace drec {
namespace {

constexpr std::chrono::seconds kFirstDate{1'735'689'600};  // 2025-01-01 00:00:00 UTC
constexpr std::chrono::seconds kFirstUptime{1000};

// About what a look costs under drec, so that a busy wait lasts about as long as it is meant to.
// It is odd, since names and seeds are made of a clock's low bits.
constexpr Duration kTick{20'011};

// A negative id is the clock of a process, of a thread, or of a descriptor.
bool is_device_clock(clockid_t id) { return id < 0 && (id & 7) == 3; }

bool tells_date(clockid_t id) {
  return id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE || id == CLOCK_REALTIME_ALARM ||
         id == CLOCK_TAI || is_device_clock(id);
}

}  // namespace

bool counts_cpu_time(clockid_t id) {
  return id == CLOCK_PROCESS_CPUTIME_ID || id == CLOCK_THREAD_CPUTIME_ID ||
         (id < 0 && !is_device_clock(id));
}

Duration VirtualClock::reading(clockid_t id) const {
  if (counts_cpu_time(id)) return cpu_time_;
  return (tells_date(id) ? kFirstDate : kFirstUptime) + elapsed_;
}

void VirtualClock::tick() {
  elapsed_ += kTick;
  cpu_time_ += kTick;
}

void VirtualClock::advance_to(Duration elapsed) { elapsed_ = std::max(elapsed_, elapsed); }

VirtualClock VirtualClock::for_child() {
  tick();  // Siblings must not start at the same instant.
  VirtualClock child;
  child.elapsed_ = elapsed_;
  return child;
}

}  // namespace drec
