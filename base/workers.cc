#include "base/workers.h"

namespace drec {

const std::shared_ptr<Workers>& Workers::of_this_thread() {
  thread_local const auto workers = std::make_shared<Workers>();
  return workers;
}

Workers::Workers() {
  sched_getaffinity(0, sizeof allowed_, &allowed_);
  current_ = allowed_;
}

void Workers::add(pthread_t thread) {
  const std::lock_guard lock{mutex_};
  threads_.push_back(thread);
  if (!CPU_EQUAL(&current_, &allowed_)) pthread_setaffinity_np(thread, sizeof current_, &current_);
}

void Workers::remove(pthread_t thread) {
  const std::lock_guard lock{mutex_};
  std::erase(threads_, thread);
}

void Workers::keep_off(std::uint32_t core) {
  const std::lock_guard lock{mutex_};
  cpu_set_t others = allowed_;
  CPU_CLR(core, &others);
  if (CPU_COUNT(&others) == 0 || CPU_EQUAL(&others, &current_)) return;
  current_ = others;
  for (const pthread_t thread : threads_) pthread_setaffinity_np(thread, sizeof others, &others);
}

}  // namespace drec
