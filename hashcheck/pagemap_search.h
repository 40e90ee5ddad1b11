// Finding resident pages before Linux 6.7, by reading /proc/PID/pagemap.
//
// It has an entry for every page, mapped or not, and a terabyte of them takes a good part of a
// second. So a huge mapping is searched likely places first, and only until as many pages have
// turned up as smaps counts there. The order decides the time alone, never the result.
#pragma once

#include <span>
#include <vector>

#include "base/descriptor.h"
#include "base/ids.h"
#include "base/process_maps.h"
#include "drec/result.h"
#include "hashcheck/page_runs.h"

namespace drec {

// As find_resident_pages.
Result<std::vector<PageRuns>> search_pagemap(LiveTid task, const Descriptor& pagemap,
                                             std::span<const MapsEntry> searched,
                                             std::span<const MapsEntry> all_maps);

}  // namespace drec
