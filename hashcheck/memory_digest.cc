#include "hashcheck/memory_digest.h"

#include <algorithm>
#include <vector>

#include "base/error.h"

namespace drec {
namespace {

using Span = item::Digest::Span;

void add_to_total(item::Digest& digest, const PageHash& page) {
  digest.low += page.low;
  digest.high += page.high + (digest.low < page.low ? 1 : 0);
}

void merge_pairs(std::vector<Span>& spans) {
  static_assert(kMaxDigestSpans % 2 == 0);
  for (std::size_t i = 0; i < spans.size(); i += 2) {
    spans[i / 2] = {spans[i].start, spans[i].sum + spans[i + 1].sum};
  }
  spans.resize(spans.size() / 2);
}

// What lies within a recorded span now.
struct ReplayedSpan {
  Range pages;
  std::uint32_t sum = 0;

  void add(const PageHash& page) {
    pages = Range::between(std::min(pages.start, page.address),
                           std::max(pages.end(), page.address + kPageSize));
    sum += static_cast<std::uint32_t>(page.low);
  }
};

}  // namespace

Result<item::Digest> take_digest(const AddressSpaceView& space) {
  item::Digest digest;
  std::uint64_t pages = 0;
  std::uint64_t pages_per_span = 1;
  DREC_TRY(for_each_page_hash(space, [&](const PageHash& page) {
    if (pages == kMaxDigestSpans * pages_per_span) {
      merge_pairs(digest.spans);
      pages_per_span *= 2;
    }
    if (pages++ % pages_per_span == 0) digest.spans.push_back({page.address});
    digest.spans.back().sum += static_cast<std::uint32_t>(page.low);
    add_to_total(digest, page);
  }));
  return digest;
}

Result<std::optional<DigestMismatch>> check_digest(const AddressSpaceView& space,
                                                   const item::Digest& recorded) {
  std::vector<ReplayedSpan> spans;
  spans.reserve(recorded.spans.size());
  for (const Span& span : recorded.spans) spans.push_back({.pages = {span.start, kPageSize}});

  item::Digest total;
  std::size_t current = 0;
  DREC_TRY(for_each_page_hash(space, [&](const PageHash& page) {
    add_to_total(total, page);
    if (spans.empty()) return;
    while (current + 1 < spans.size() && recorded.spans[current + 1].start <= page.address) {
      ++current;
    }
    spans[current].add(page);
  }));
  if (total.low == recorded.low && total.high == recorded.high) {
    return std::optional<DigestMismatch>{};
  }

  const auto differing =
      std::ranges::mismatch(spans, recorded.spans, {}, &ReplayedSpan::sum, &Span::sum).in1;
  const Range range = differing == spans.end() ? Range{} : differing->pages;
  return std::optional{DigestMismatch{range, total.low, total.high}};
}

}  // namespace drec
