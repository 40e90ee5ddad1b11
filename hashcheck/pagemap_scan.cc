#include "hashcheck/pagemap_scan.h"

#include <sys/ioctl.h>

#include <array>
#include <span>

namespace drec {
namespace {

// struct page_region and struct pm_scan_arg.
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
constexpr std::uint64_t kProtectMatching = 1 << 0;
constexpr std::uint64_t kFailUnlessRegistered = 1 << 1;

}  // namespace

bool scan_pagemap(const Descriptor& pagemap, Range range, const PageQuery& query,
                  const std::function<void(Range, std::uint64_t)>& visit) {
  std::array<ScanRegion, 256> regions{};
  ScanRequest request{.flags = query.protect ? kProtectMatching | kFailUnlessRegistered : 0,
                      .start = range.start.value(),
                      .end = range.end().value(),
                      .regions = regions.data(),
                      .region_count = regions.size(),
                      .inverted = query.inverted,
                      .all_of = query.all_of,
                      .any_of = query.any_of,
                      .returned = query.returned};
  for (; request.start < request.end; request.start = request.walk_end) {
    const int count = ioctl(pagemap.get(), kPagemapScan, &request);
    if (count < 0 || request.walk_end <= request.start) return false;
    for (const ScanRegion& region : std::span{regions}.first(count)) {
      visit(Range::between(GuestAddress{region.start}, GuestAddress{region.end}),
            region.categories);
    }
  }
  return true;
}

}  // namespace drec
