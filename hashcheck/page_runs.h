// Sets of pages, kept as runs of neighbours.
#pragma once

#include <algorithm>
#include <vector>

#include "base/address.h"

namespace drec {

using PageRuns = std::vector<Range>;

// Extends the last run if `pages` starts within it or at its end.
inline void append_run(PageRuns& runs, Range pages) {
  if (pages.empty()) return;
  if (runs.empty() || pages.start < runs.back().start || pages.start > runs.back().end()) {
    runs.push_back(pages);
  } else {
    runs.back() = Range::between(runs.back().start, std::max(runs.back().end(), pages.end()));
  }
}

// The same pages in order of address, each once.
inline PageRuns in_order(PageRuns runs) {
  std::ranges::sort(runs, {}, &Range::start);
  PageRuns ordered;
  for (const Range run : runs) append_run(ordered, run);
  return ordered;
}

}  // namespace drec
