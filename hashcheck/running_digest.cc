#include "hashcheck/running_digest.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "hashcheck/existing_pages.h"

namespace drec {
namespace {

constexpr Range kAllAddresses{GuestAddress{}, std::uint64_t{1} << 63};

// Whatever their protection: watched and unwatched mappings do not merge, and mremap fails across
// two mappings where the guest expects one.
bool watch_mappings(const WriteTracker& tracker, std::span<const MapsEntry> maps, Range touching) {
  return std::ranges::all_of(maps, [&](const MapsEntry& mapping) {
    return !mapping.range.overlaps(touching) || !WriteTracker::can_watch(mapping) ||
           tracker.watch(mapping.range);
  });
}

// Watching a file mapping slows its first faults down, and keeps it from merging. That pays for the
// large data segment of a program, which is neither read in anew nor moved.
bool is_large_data_segment(const MapsEntry& mapping, std::span<const MapsEntry> maps) {
  constexpr std::uint64_t kLarge = 32 * kPageSize;
  return (mapping.protection & PROT_WRITE) != 0 && !mapping.shared &&
         mapping.range.size >= kLarge && mapping.inode != 0 && !WriteTracker::can_watch(mapping) &&
         std::ranges::any_of(maps, [&](const MapsEntry& other) {
           return other.inode == mapping.inode && (other.protection & PROT_EXEC) != 0;
         });
}

}  // namespace

void RunningDigest::track_writes(WriteTracker tracker) {
  tracker_ = std::move(tracker);
  watched_task_.reset();
  trusted_ = {};
}

// A change of protection needs nothing. The kernel goes on noting writes, even forced ones, and
// update() sees from the maps what is covered.
void RunningDigest::follow(const Item& item) {
  if (!tracker_ || !watched_task_) return;
  bool watched = true;
  if (const auto* map = std::get_if<item::MapMemory>(&item)) {
    trusted_.remove(map->range);
    // Now, since it cannot merge with a neighbour once it has pages of its own.
    if (!map->shared && !map->file) watched = tracker_->watch(map->range);
  } else if (const auto* unmap = std::get_if<item::UnmapMemory>(&item)) {
    trusted_.remove(unmap->range);
  } else if (const auto* discard = std::get_if<item::DiscardMemory>(&item)) {
    trusted_.remove(discard->range);
  } else if (const auto* remap = std::get_if<item::RemapMemory>(&item)) {
    watched = follow_remap(*remap, *tracker_, *watched_task_);
  }
  if (!watched) tracker_.reset();
}

bool RunningDigest::follow_remap(const item::RemapMemory& remap, const WriteTracker& tracker,
                                 LiveTid task) {
  if (remap.to.start == remap.from.start) {
    trusted_.remove(Range::between(remap.to.end(), remap.from.end()));
    trusted_.remove(Range::between(remap.from.end(), remap.to.end()));
    return true;
  }
  trusted_.remove(remap.from);
  trusted_.remove(remap.to);
  // A move ends the watch, also on all that the new mapping has merged with. That may be its own
  // source, of which a piece is then left on either side.
  const Range around_source{remap.from.start - kPageSize, remap.from.size + 2 * kPageSize};
  const Result<std::vector<MapsEntry>> maps = read_maps(task);
  return maps && watch_mappings(tracker, *maps, remap.to) &&
         watch_mappings(tracker, *maps, around_source);
}

Result<std::vector<item::Position::Page>> RunningDigest::update(const AddressSpaceView& space) {
  const std::vector<MapsEntry> maps = DREC_TRY(read_maps(space.task));
  Changes changes = find_changes(space, maps);
  trusted_ = {};  // The tracker tells of a write once, and hashing may yet fail.
  DREC_TRY(hash_changes(space, maps, changes));

  PageRuns replaced = changes.kept.gaps_within(kAllAddresses);
  replaced.insert(replaced.end(), changes.written.pages.begin(), changes.written.pages.end());
  std::vector<item::Position::Page> changed;
  auto first = hashes_.begin();
  for (const Range run : in_order(std::move(replaced))) {
    const auto last =
        std::ranges::lower_bound(first, hashes_.end(), run.end(), {}, &PageHash::address);
    table_.replace(run, {first, last}, changed);
    first = last;
  }
  trusted_ = std::move(changes.tracked);
  return changed;
}

RunningDigest::Changes RunningDigest::find_changes(const AddressSpaceView& space,
                                                   std::span<const MapsEntry> maps) {
  if (!tracker_) return {};
  std::optional<Changes> changes;
  if (watched_task_) changes = ask_tracker(*tracker_, space, maps);
  if (!changes) {
    // This is the first update, or there is a mapping that follow() was not told of.
    trusted_ = {};
    if (watch_mappings(*tracker_, maps, kAllAddresses))
      changes = ask_tracker(*tracker_, space, maps);
  }
  watched_task_ = space.task;
  if (changes) return std::move(*changes);
  tracker_.reset();
  return {};
}

std::optional<RunningDigest::Changes> RunningDigest::ask_tracker(
    WriteTracker& tracker, const AddressSpaceView& space, std::span<const MapsEntry> maps) const {
  Changes changes;
  for (const MapsEntry& mapping : maps) {
    if ((mapping.protection & PROT_WRITE) != 0 && WriteTracker::can_watch(mapping)) {
      changes.tracked.add(mapping.range);
    }
  }
  changes.tracked.remove(space.excluded);

  const PageRuns tracked = changes.tracked.runs_within(kAllAddresses);
  for (const Range run : tracked) {
    for (const Range part : trusted_.runs_within(run)) changes.kept.add(part);
    // Pages may be protected from an earlier time here. Old kernels even move that with mremap.
    for (const Range part : trusted_.gaps_within(run)) {
      if (!tracker.mark_written(part)) return std::nullopt;
    }
  }
  for (const Range gap : changes.kept.gaps_within(kAllAddresses)) tracker.forget(gap);
  for (const Range run : tracked) {
    if (!tracker.take_written(run, changes.written)) return std::nullopt;
  }
  for (const MapsEntry& mapping : maps) {
    if (is_large_data_segment(mapping, maps) && !mapping.range.overlaps(space.excluded) &&
        !ask_about_data(tracker, mapping.range, changes)) {
      return std::nullopt;
    }
  }
  return changes;
}

bool RunningDigest::ask_about_data(const WriteTracker& tracker, Range data,
                                   Changes& changes) const {
  if (!tracker.watch(data)) return false;
  for (const Range part : trusted_.gaps_within(data)) {
    if (!tracker.mark_written(part)) return false;
  }
  const std::optional<PageRuns> unchanged = tracker.take_unwritten_copies(data);
  if (!unchanged) return false;
  for (const Range run : *unchanged) changes.kept.add(run);
  changes.tracked.add(data);
  return true;
}

Result<> RunningDigest::hash_changes(const AddressSpaceView& space, std::span<const MapsEntry> maps,
                                     const Changes& changes) {
  std::vector<MapsEntry> untracked;
  for (const MapsEntry& mapping : maps) {
    if ((mapping.protection & PROT_WRITE) == 0) continue;
    if (!tracker_ || !WriteTracker::can_watch(mapping)) untracked.push_back(mapping);
  }
  std::vector<ExistingPages> pages = DREC_TRY(find_existing_pages(space, untracked, maps));
  for (ExistingPages& mapping : pages) {
    for (const Range run : std::exchange(mapping.runs, {})) {
      std::ranges::copy(changes.kept.gaps_within(run), std::back_inserter(mapping.runs));
    }
  }
  pages.push_back({changes.written.with_data});

  hashes_.clear();
  DREC_TRY(
      for_each_page_hash(space, pages, [&](const PageHash& page) { hashes_.push_back(page); }));
  if (!changes.written.with_data.empty()) {
    const auto written = std::ranges::is_sorted_until(hashes_, {}, &PageHash::address);
    std::ranges::inplace_merge(hashes_, written, {}, &PageHash::address);
  }
  return {};
}

}  // namespace drec
