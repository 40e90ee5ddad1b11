#include "hashcheck/resident_pages.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <array>
#include <optional>
#include <utility>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/kernel_features.h"
#include "hashcheck/pagemap_search.h"

namespace drec {
namespace {

// PAGEMAP_SCAN of Linux 6.7, which older headers lack: struct page_region and struct pm_scan_arg.
struct ScanRegion {
  std::uint64_t start, end, categories;
};

struct ScanRequest {
  std::uint64_t size = sizeof(ScanRequest);
  std::uint64_t flags = 0;
  std::uint64_t start = 0, end = 0, walk_end = 0;
  ScanRegion* regions = nullptr;
  std::uint64_t region_count = 0;
  std::uint64_t max_pages = 0;
  std::uint64_t inverted = 0, all_of = 0, any_of = 0, returned = 0;
};

constexpr unsigned long kPagemapScan = _IOWR('f', 16, ScanRequest);
constexpr std::uint64_t kIsPresent = 1 << 3;
constexpr std::uint64_t kIsSwapped = 1 << 4;
constexpr std::uint64_t kIsZeroPage = 1 << 5;

// Nothing if the kernel lacks or refuses the request.
std::optional<std::vector<PageRuns>> scan(const Descriptor& pagemap,
                                          std::span<const MapsEntry> searched) {
  std::array<ScanRegion, 256> regions{};
  std::vector<PageRuns> found;
  for (const MapsEntry& mapping : searched) {
    PageRuns& runs = found.emplace_back();
    ScanRequest request{.start = mapping.range.start.value(),
                        .end = mapping.range.end().value(),
                        .regions = regions.data(),
                        .region_count = regions.size(),
                        .inverted = kIsZeroPage,
                        .all_of = kIsZeroPage,
                        .any_of = kIsPresent | kIsSwapped};
    for (; request.start < request.end; request.start = request.walk_end) {
      const int count = ioctl(pagemap.get(), kPagemapScan, &request);
      if (count < 0 || request.walk_end <= request.start) return std::nullopt;
      for (const ScanRegion& region : std::span{regions}.first(count)) {
        append_run(runs, Range::between(GuestAddress{region.start}, GuestAddress{region.end}));
      }
    }
  }
  return found;
}

}  // namespace

Result<std::vector<PageRuns>> find_resident_pages(LiveTid task, std::span<const MapsEntry> searched,
                                                  std::span<const MapsEntry> all_maps) {
  const Descriptor pagemap = DREC_TRY(Descriptor::open(proc_path(task, "pagemap"), O_RDONLY));
  if (may_use(KernelFeature::kPagemapScan)) {
    if (auto found = scan(pagemap, searched)) return std::move(*found);
  }
  return search_pagemap(task, pagemap, searched, all_maps);
}

}  // namespace drec
