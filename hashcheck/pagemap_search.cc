#include "hashcheck/pagemap_search.h"

#include <algorithm>
#include <charconv>
#include <deque>
#include <map>
#include <sstream>
#include <string>
#include <utility>

#include "base/error.h"
#include "hashcheck/sanitizer_shadows.h"

namespace drec {
namespace {

// The bits of a pagemap entry.
constexpr std::uint64_t kExclusive = std::uint64_t{1} << 56;
constexpr std::uint64_t kWriteProtectMarker = std::uint64_t{1} << 57;
constexpr std::uint64_t kGuardMarker = std::uint64_t{1} << 58;
constexpr std::uint64_t kFileOrShared = std::uint64_t{1} << 61;
constexpr std::uint64_t kSwapped = std::uint64_t{1} << 62;
constexpr std::uint64_t kPresent = std::uint64_t{1} << 63;

constexpr std::uint64_t kFirstStep = 64 * kPageSize;
constexpr std::uint64_t kLargestStep = 8192 * kPageSize;
// Up to this size, reading every entry is faster than reading smaps.
constexpr std::uint64_t kHugeMapping = std::uint64_t{256} << 20;

// By the start of each mapping: its pages if it is shared, and its private copies if not.
using PageCounts = std::map<GuestAddress, std::uint64_t>;

Result<PageCounts> read_page_counts(LiveTid task) {
  std::istringstream lines{DREC_TRY(read_whole_file(proc_path(task, "smaps")))};
  PageCounts counts;
  GuestAddress start;
  bool shared = false;
  for (std::string line; std::getline(lines, line);) {
    const std::string_view key = std::string_view{line}.substr(0, line.find(' '));
    const std::size_t value_at = line.find_first_not_of(' ', key.size());
    if (value_at == std::string::npos) continue;
    const std::string_view value = std::string_view{line}.substr(value_at);
    std::uint64_t number = 0;
    if (!key.ends_with(':')) {
      std::from_chars(key.begin(), key.end(), number, 16);
      start = GuestAddress{number};
      shared = value.find('s') == 3;  // As in "rw-s".
    } else if (key.ends_with("_Hugetlb:") ||
               (shared ? key == "Rss:" : key == "Anonymous:" || key == "Swap:")) {
      std::from_chars(value.begin(), value.end(), number);
      counts[start] += number * 1024 / kPageSize;
    }
  }
  return counts;
}

// Whether PageCounts is sure to include the entry; a doubt only makes the search longer. The zero
// page is not included, and it looks just like a page that is shared since a fork.
bool is_counted(std::uint64_t entry, bool shared) {
  if (shared) return (entry & kPresent) != 0;
  if ((entry & (kFileOrShared | kWriteProtectMarker | kGuardMarker)) != 0) return false;
  return (entry & (kExclusive | kSwapped)) != 0;
}

class MappingSearch {
 public:
  MappingSearch(const Descriptor& pagemap, const MapsEntry& mapping)
      : pagemap_(pagemap), mapping_(mapping) {}

  Result<PageRuns> read_everything() && {
    for (Range rest = mapping_.range; !rest.empty();) {
      DREC_TRY(read(take(rest, kLargestStep, Side::kLow)));
    }
    return std::move(runs_);
  }

  // Spreads out from the mapping's ends and from each hint in turns, with growing steps.
  Result<PageRuns> read_until_found(std::uint64_t count, std::span<const GuestAddress> hints) && {
    std::deque<Gap> gaps = gaps_between(hints);
    while (!gaps.empty() && counted_ < count) {
      Gap gap = gaps.front();
      gaps.pop_front();
      DREC_TRY(read(take(gap.unread, gap.step, Side::kLow)));
      DREC_TRY(read(take(gap.unread, gap.step, Side::kHigh)));
      if (!gap.unread.empty()) gaps.push_back({gap.unread, std::min(2 * gap.step, kLargestStep)});
    }
    return std::move(runs_);
  }

 private:
  enum class Side { kLow, kHigh };

  struct Gap {
    Range unread;
    std::uint64_t step = kFirstStep;
  };

  static Range take(Range& from, std::uint64_t limit, Side side) {
    const std::uint64_t size = std::min(from.size, limit);
    from.size -= size;
    if (side == Side::kHigh) return {from.end(), size};
    return {std::exchange(from.start, from.start + size), size};
  }

  std::deque<Gap> gaps_between(std::span<const GuestAddress> hints) const {
    std::deque<Gap> gaps;
    GuestAddress from = mapping_.range.start;
    for (auto hint = std::ranges::upper_bound(hints, from);
         hint != hints.end() && mapping_.range.contains(*hint); ++hint) {
      if (*hint - from < kFirstStep) continue;
      gaps.push_back({Range::between(from, *hint)});
      from = *hint;
    }
    gaps.push_back({Range::between(from, mapping_.range.end())});
    return gaps;
  }

  Result<> read(Range pages) {
    entries_.resize(pages.size / kPageSize);
    const MutableByteView bytes{reinterpret_cast<std::uint8_t*>(entries_.data()),
                                entries_.size() * sizeof(std::uint64_t)};
    const std::uint64_t offset = pages.start.value() / kPageSize * sizeof(std::uint64_t);
    if (DREC_TRY(pagemap_.read_at(offset, bytes)) != bytes.size()) {
      return system_failure("read the guest's page tables", ESRCH);
    }
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if ((entries_[i] & (kPresent | kSwapped)) == 0) continue;
      append_run(runs_, {pages.start + i * kPageSize, kPageSize});
      if (is_counted(entries_[i], mapping_.shared)) ++counted_;
    }
    return {};
  }

  const Descriptor& pagemap_;
  const MapsEntry& mapping_;
  std::vector<std::uint64_t> entries_;
  PageRuns runs_;
  std::uint64_t counted_ = 0;
};

}  // namespace

Result<std::vector<PageRuns>> search_pagemap(LiveTid task, const Descriptor& pagemap,
                                             std::span<const MapsEntry> searched,
                                             std::span<const MapsEntry> all_maps) {
  std::vector<PageRuns> found(searched.size());
  std::vector<std::size_t> huge;
  for (std::size_t i = 0; i < searched.size(); ++i) {
    if (searched[i].range.size > kHugeMapping) {
      huge.push_back(i);
    } else {
      found[i] = DREC_TRY(MappingSearch{pagemap, searched[i]}.read_everything());
    }
  }
  if (huge.empty()) return found;

  const std::vector<GuestAddress> hints = likely_shadow_pages(all_maps);
  PageCounts before = DREC_TRY(read_page_counts(task));
  for (const std::size_t i : huge) {
    const std::uint64_t count = before[searched[i].range.start];
    found[i] = DREC_TRY(MappingSearch{pagemap, searched[i]}.read_until_found(count, hints));
  }
  // khugepaged adds pages even to a stopped task, and those could have ended a search too early.
  PageCounts after = DREC_TRY(read_page_counts(task));
  for (const std::size_t i : huge) {
    if (after[searched[i].range.start] == before[searched[i].range.start]) continue;
    found[i] = DREC_TRY(MappingSearch{pagemap, searched[i]}.read_everything());
  }
  return found;
}

}  // namespace drec
