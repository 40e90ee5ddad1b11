// The time of one process. It passes only by what the process does.
#pragma once

#include "tracer/record/clocks/time_values.h"

namespace drec {

bool counts_cpu_time(clockid_t id);

class VirtualClock {
 public:
  Duration reading(clockid_t id) const;

  Duration elapsed() const { return elapsed_; }  // Since the recording began.
  Duration cpu_time() const { return cpu_time_; }

  // For each look at the clock, so that a busy wait ends.
  void tick();
  void advance_to(Duration elapsed);

  VirtualClock for_child();

 private:
  Duration elapsed_{};
  Duration cpu_time_{};
};

}  // namespace drec
