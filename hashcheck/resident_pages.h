// Finding the pages that a task's page tables hold, in memory or in swap.
#pragma once

#include <span>
#include <vector>

#include "base/ids.h"
#include "base/process_maps.h"
#include "drec/result.h"
#include "hashcheck/page_runs.h"

namespace drec {

// The runs of each of `searched`, which are among `all_maps`, in any order. They may or may not
// include the kernel's zero page, and the pages of a private mapping that are still the file's.
Result<std::vector<PageRuns>> find_resident_pages(LiveTid task, std::span<const MapsEntry> searched,
                                                  std::span<const MapsEntry> all_maps);

}  // namespace drec
