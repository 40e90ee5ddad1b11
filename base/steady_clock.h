// std::chrono::steady_clock, for code that may run with OwnTraps, which the vDSO would set off.
#pragma once

#include <chrono>

namespace drec {

struct SteadyClock : std::chrono::steady_clock {
  static time_point now();
};

}  // namespace drec
