#include "hashcheck/sanitizer_shadows.h"

#include <algorithm>
#include <array>

namespace drec {
namespace {

// The layouts on x86-64. A wrong or missing one only makes a search slower.
auto shadows_of(std::uint64_t address) {
  const std::uint64_t folded = address & ~std::uint64_t{0x7800'0000'0000};
  const std::uint64_t mirrored = address ^ 0x5000'0000'0000;
  return std::array{
      address / 8 + 0x7fff'8000,        // AddressSanitizer.
      mirrored,                         // MemorySanitizer,
      mirrored + 0x1000'0000'0000,      // and its origins.
      (folded ^ 0x0400'0000'0000) * 2,  // ThreadSanitizer,
      (folded ^ 0x0400'0000'0000) * 4,  // as it was up to gcc 12,
      folded / 2 | 0x3000'0000'0000,    // and its notes on locks and heap blocks.
  };
}

}  // namespace

std::vector<GuestAddress> likely_shadow_pages(std::span<const MapsEntry> maps) {
  std::vector<GuestAddress> pages;
  for (const MapsEntry& mapping : maps) {
    for (const GuestAddress end : {mapping.range.start, mapping.range.end() - 1}) {
      for (const std::uint64_t shadow : shadows_of(end.value())) {
        pages.push_back(GuestAddress{shadow}.page_start());
      }
    }
  }
  std::ranges::sort(pages);
  return pages;
}

}  // namespace drec
