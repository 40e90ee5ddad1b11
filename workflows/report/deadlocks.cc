#include "workflows/report/deadlocks.h"

#include <algorithm>
#include <set>

namespace drec::reporting {

std::vector<std::vector<int>> find_deadlocks(std::span<const ThreadReport> threads,
                                             const std::map<int, int>& only_wakers) {
  std::map<int, std::size_t> places;
  for (const ThreadReport& thread : threads) places.emplace(thread.tid, places.size());
  std::vector<std::vector<int>> circles;
  std::set<int> seen;
  for (const ThreadReport& start : threads) {
    std::vector<int> path;
    int thread = start.tid;
    for (; only_wakers.contains(thread) && seen.insert(thread).second;
         thread = only_wakers.at(thread)) {
      path.push_back(thread);
    }
    const auto met_again = std::ranges::find(path, thread);
    if (met_again == path.end()) continue;
    std::vector<int>& circle = circles.emplace_back(met_again, path.end());
    const auto earliest =
        std::ranges::min_element(circle, {}, [&](int tid) { return places[tid]; });
    std::rotate(circle.begin(), earliest, circle.end());
  }
  return circles;
}

}  // namespace drec::reporting
