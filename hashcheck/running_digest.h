// The memory digest of one address space, taken again and again.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/address.h"
#include "base/ids.h"
#include "base/process_maps.h"
#include "drec/result.h"
#include "hashcheck/page_hash_table.h"
#include "hashcheck/page_hashes.h"
#include "hashcheck/page_set.h"
#include "hashcheck/write_tracker.h"
#include "logformat/items.h"

namespace drec {

class RunningDigest {
 public:
  // The next update() still reads everything. Later ones read only the pages that were written, and
  // those that can change with a file or in another process.
  void track_writes(WriteTracker tracker);
  // False again once tracking has failed for good.
  bool tracks_writes() const { return tracker_.has_value(); }

  // To be told every item that has just been applied to the address space, before anything touches
  // the memory that it mapped. It does nothing before the first update().
  void follow(const Item& item);

  // The task that the last update saw may end. This one is of the same address space.
  void use_task(LiveTid task) {
    if (watched_task_) watched_task_ = task;
  }

  // Brings the digest up to date. Returns the pages whose hash differs from what it was at the last
  // update, in order of address, with 0 for those that are now all zeros or no longer covered.
  Result<std::vector<item::Position::Page>> update(const AddressSpaceView& space);

  // As of the last update, when take_digest() would have given the same.
  std::uint64_t low() const { return table_.low(); }
  std::uint64_t high() const { return table_.high(); }
  // Nothing for a page that is all zeros or not covered.
  std::optional<std::uint32_t> hash_of(GuestAddress page) const { return table_.hash_of(page); }

 private:
  // What an update has to do. As it starts out, that is all of the work.
  struct Changes {
    PageSet tracked;  // The covered memory that the tracker answers for.
    PageSet kept;     // The part of it where the table is right, but for `written`.
    WriteTracker::Written written;
  };

  Changes find_changes(const AddressSpaceView& space, std::span<const MapsEntry> maps);
  std::optional<Changes> ask_tracker(WriteTracker& tracker, const AddressSpaceView& space,
                                     std::span<const MapsEntry> maps) const;
  bool ask_about_data(const WriteTracker& tracker, Range data, Changes& changes) const;
  Result<> hash_changes(const AddressSpaceView& space, std::span<const MapsEntry> maps,
                        const Changes& changes);
  bool follow_remap(const item::RemapMemory& remap, const WriteTracker& tracker, LiveTid task);

  PageHashTable table_;
  std::optional<WriteTracker> tracker_;
  std::optional<LiveTid> watched_task_;  // Set while all that can be watched is.
  PageSet trusted_;  // Where nothing but writes can have changed a page since the last update.
  std::vector<PageHash> hashes_;  // Of one update. A member, so that its memory is used again.
};

}  // namespace drec
