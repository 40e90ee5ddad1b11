// The threads that one thread has started, and the cores that they may use.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace drec {

// The kernel likes to wake a thread on the core of its waker. A worker there takes its time from
// the guest while another core idles, so supervisors steer their workers away.
class Workers {
 public:
  // They may use the cores that this thread has at the first call.
  static const std::shared_ptr<Workers>& of_this_thread();

  Workers();

  void add(pthread_t thread);
  void remove(pthread_t thread);  // Before the thread ends.

  // Until the next call. Does nothing where there is no other core.
  void keep_off(std::uint32_t core);

 private:
  std::mutex mutex_;
  cpu_set_t allowed_{};
  cpu_set_t current_{};
  std::vector<pthread_t> threads_;
};

}  // namespace drec
