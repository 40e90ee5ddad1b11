#include "base/side_by_side.h"

#include <future>

#include "base/error.h"
#include "base/thread.h"

namespace drec {

Result<> run_side_by_side(const std::function<Result<>(std::size_t side)>& work) {
  std::packaged_task<Result<>()> second{[&] { return work(1); }};
  std::jthread thread = DREC_TRY(start_thread("drec-side", [&] { second(); }));
  const Result<> first = work(0);
  thread.join();
  return first ? second.get_future().get() : first;
}

}  // namespace drec
