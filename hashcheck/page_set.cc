#include "hashcheck/page_set.h"

#include <algorithm>

namespace drec {

Range PageSet::add(Range pages) {
  if (pages.empty()) return pages;
  auto run = starts_.lower_bound(pages.start);
  for (; run != starts_.end() && run->second <= pages.end(); run = starts_.erase(run)) {
    pages = Range::between(std::min(pages.start, run->second), std::max(pages.end(), run->first));
  }
  starts_.emplace_hint(run, pages.end(), pages.start);
  return pages;
}

void PageSet::remove(Range pages) {
  if (pages.empty()) return;
  auto run = starts_.upper_bound(pages.start);
  for (; run != starts_.end() && run->second < pages.end(); run = starts_.erase(run)) {
    if (run->second < pages.start) starts_.emplace_hint(run, pages.start, run->second);
    if (run->first > pages.end()) {
      run->second = pages.end();
      return;
    }
  }
}

PageRuns PageSet::runs_within(Range range) const {
  PageRuns runs;
  for (auto run = starts_.upper_bound(range.start);
       run != starts_.end() && run->second < range.end(); ++run) {
    append_run(runs, range.intersection(Range::between(run->second, run->first)));
  }
  return runs;
}

PageRuns PageSet::gaps_within(Range range) const {
  PageRuns gaps;
  GuestAddress from = range.start;
  for (const Range run : runs_within(range)) {
    append_run(gaps, Range::between(from, run.start));
    from = run.end();
  }
  append_run(gaps, Range::between(from, range.end()));
  return gaps;
}

}  // namespace drec
