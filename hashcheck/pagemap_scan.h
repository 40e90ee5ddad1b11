// The PAGEMAP_SCAN request of Linux 6.7, which older headers lack.
#pragma once

#include <cstdint>
#include <functional>

#include "base/address.h"
#include "base/descriptor.h"

namespace drec {

// Which pages a scan reports, and what it does to them.
struct PageQuery {
  // Categories of pages.
  static constexpr std::uint64_t kWritten = 1 << 1;  // Not write-protected by a userfaultfd.
  static constexpr std::uint64_t kFile = 1 << 2;
  static constexpr std::uint64_t kPresent = 1 << 3;
  static constexpr std::uint64_t kSwapped = 1 << 4;
  static constexpr std::uint64_t kZeroPage = 1 << 5;

  // Write-protects what it reports, and fails at a mapping where that is not set up.
  bool protect = false;
  std::uint64_t inverted = 0, all_of = 0, any_of = 0;
  std::uint64_t returned = 0;  // The categories that `visit` is told of.
};

// Visits the runs that match, in order of address. False if the kernel lacks or refuses the
// request.
[[nodiscard]] bool scan_pagemap(const Descriptor& pagemap, Range range, const PageQuery& query,
                                const std::function<void(Range, std::uint64_t categories)>& visit);

}  // namespace drec
