#include "base/descriptor_limit.h"

#include <sys/resource.h>

#include <atomic>

namespace drec {
namespace {

std::atomic<rlim_t> original_limit{0};  // 0 while it has not been raised.

}  // namespace

void make_room_for_descriptors(std::size_t held) {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  if (held < limit.rlim_cur / 2 || limit.rlim_cur == limit.rlim_max) return;
  original_limit = limit.rlim_cur;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void restore_descriptor_limit() {
  rlimit limit{};
  if (original_limit == 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = original_limit;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace drec
