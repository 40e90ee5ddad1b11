// A set of pages that is changed and queried without a walk over all of it.
#pragma once

#include <map>

#include "base/address.h"
#include "hashcheck/page_runs.h"

namespace drec {

class PageSet {
 public:
  // Returns the whole run that the pages have become part of.
  Range add(Range pages);
  void remove(Range pages);

  // The parts of `range` that are in the set, and those that are not. In order of address.
  PageRuns runs_within(Range range) const;
  PageRuns gaps_within(Range range) const;

 private:
  // By the end of each run. No two of them touch.
  std::map<GuestAddress, GuestAddress> starts_;
};

}  // namespace drec
