#include "replayer/timeline/checkpoints.h"

#include <algorithm>
#include <cmath>

namespace drec {
namespace {

// Each is a process. With this many, the gap at any distance is a small part of that distance.
constexpr std::size_t kMostCheckpoints = 64;

}  // namespace

void CheckpointStore::add(Playhead::Frozen checkpoint) {
  const Moment present = checkpoint.moment();
  const std::uint64_t bytes = checkpoint.route().own_bytes;
  entries_.insert_or_assign(present, Entry{std::move(checkpoint), bytes});
  while (entries_.size() > 1 && (entries_.size() > kMostCheckpoints || use().bytes > budget_)) {
    remove(least_useful(present));
  }
}

// The one that leaves the smallest gap, for its distance from the present. The first and the last
// stay longest: a user who has gone back from a crash will return to it.
CheckpointStore::Entries::iterator CheckpointStore::least_useful(const Moment& present) {
  constexpr double kNearby = 100'000;
  constexpr double kFutureCountsLess = 2;
  auto least = entries_.end();
  double least_loss = INFINITY;
  for (auto one = entries_.begin(); one != entries_.end(); ++one) {
    if (one->first == present) continue;
    const double here = one->first.work();
    const double from = one == entries_.begin() ? -HUGE_VALF : std::prev(one)->first.work();
    const double to = std::next(one) == entries_.end() ? HUGE_VALF : std::next(one)->first.work();
    double loss = (to - from) / (std::abs(here - present.work()) + kNearby);
    if (one->first > present) loss /= kFutureCountsLess;
    if (least != entries_.end() && loss >= least_loss) continue;
    least = one;
    least_loss = loss;
  }
  return least;
}

// The next one may share all of its pages.
void CheckpointStore::remove(Entries::iterator entry) {
  const std::uint64_t bytes = entry->second.bytes;
  const auto next = entries_.erase(entry);
  if (next == entries_.end()) return;
  Entry& heir = next->second;
  heir.bytes = std::max(heir.bytes, std::min(heir.bytes + bytes, heir.frozen.route().all_bytes));
}

const Playhead::Frozen* CheckpointStore::latest(const Test& is_early_enough) {
  std::erase_if(entries_,
                [&](const auto& entry) { return !replay_.is_intact(entry.second.frozen.route()); });
  const auto found = std::find_if(entries_.rbegin(), entries_.rend(), [&](const auto& entry) {
    return is_early_enough(entry.first, entry.second.frozen.event());
  });
  return found == entries_.rend() ? nullptr : &found->second.frozen;
}

Timeline::CheckpointUse CheckpointStore::use() const {
  Timeline::CheckpointUse use{entries_.size()};
  for (const auto& [moment, entry] : entries_) use.bytes += entry.bytes;
  return use;
}

}  // namespace drec
