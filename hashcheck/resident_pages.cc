#include "hashcheck/resident_pages.h"

#include <fcntl.h>

#include <optional>
#include <utility>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/kernel_features.h"
#include "hashcheck/pagemap_scan.h"
#include "hashcheck/pagemap_search.h"

namespace drec {
namespace {

// Nothing if the kernel lacks or refuses the request.
std::optional<std::vector<PageRuns>> scan(const Descriptor& pagemap,
                                          std::span<const MapsEntry> searched) {
  constexpr PageQuery kResident{.inverted = PageQuery::kZeroPage,
                                .all_of = PageQuery::kZeroPage,
                                .any_of = PageQuery::kPresent | PageQuery::kSwapped};
  std::vector<PageRuns> found;
  for (const MapsEntry& mapping : searched) {
    PageRuns& runs = found.emplace_back();
    const auto add = [&](Range run, std::uint64_t) { append_run(runs, run); };
    if (!scan_pagemap(pagemap, mapping.range, kResident, add)) return std::nullopt;
  }
  return found;
}

}  // namespace

Result<std::vector<PageRuns>> find_resident_pages(LiveTid task, std::span<const MapsEntry> searched,
                                                  std::span<const MapsEntry> all_maps) {
  if (searched.empty()) return std::vector<PageRuns>{};
  const Descriptor pagemap = DREC_TRY(Descriptor::open(proc_path(task, "pagemap"), O_RDONLY));
  if (may_use(KernelFeature::kPagemapScan)) {
    if (auto found = scan(pagemap, searched)) return std::move(*found);
  }
  return search_pagemap(task, pagemap, searched, all_maps);
}

}  // namespace drec
