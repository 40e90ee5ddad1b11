// The processor time that a process or a thread has used.
#pragma once

#include <chrono>
#include <ctime>

#include "base/ids.h"

namespace drec {

class CpuClock {
 public:
  explicit CpuClock(LiveTid process) : known_(clock_getcpuclockid(raw(process), &clock_) == 0) {
    start_ = elapsed();
  }

  // Of the calling thread, which alone may read it.
  CpuClock() : clock_(CLOCK_THREAD_CPUTIME_ID), known_(true) { start_ = elapsed(); }

  // Since this clock was made. Not above zero once the process is gone.
  std::chrono::nanoseconds elapsed() const {
    timespec now{};
    if (known_) clock_gettime(clock_, &now);
    return std::chrono::seconds{now.tv_sec} + std::chrono::nanoseconds{now.tv_nsec} - start_;
  }

 private:
  clockid_t clock_{};
  bool known_;
  std::chrono::nanoseconds start_{};
};

}  // namespace drec
