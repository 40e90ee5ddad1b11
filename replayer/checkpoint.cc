#include "replayer/checkpoint.h"

#include <algorithm>

#include "base/error.h"
#include "base/process_maps.h"
#include "hashcheck/existing_pages.h"

namespace drec {

Result<Checkpoint> Checkpoint::take(ReplayedSpace& space) {
  SharedPages shared = DREC_TRY(read_shared_pages(space));
  return Checkpoint{DREC_TRY(space.host.fork()), space.state, std::move(shared)};
}

Result<> Checkpoint::restore(ReplayedSpace& space) {
  const Bytes zeros(kPageSize);
  for (const auto& [address, bytes] : DREC_TRY(read_shared_pages(space))) {
    if (!shared_.contains(address)) DREC_TRY(space.host.memory().write(address, zeros));
  }
  for (const auto& [address, bytes] : shared_) DREC_TRY(space.host.memory().write(address, bytes));
  space.replace_host(DREC_TRY(frozen_.fork()));
  space.state = state_;
  return {};
}

Result<Checkpoint::SharedPages> Checkpoint::read_shared_pages(const ReplayedSpace& space) {
  SharedPages pages;
  const std::vector<MapsEntry> maps = DREC_TRY(read_maps(space.host.tid()));
  std::vector<MapsEntry> shared;
  std::ranges::copy_if(maps, std::back_inserter(shared), &MapsEntry::shared);
  for (const ExistingPages& mapping : DREC_TRY(find_existing_pages(space.view(), shared, maps))) {
    for (const Range run : mapping.runs) {
      for (GuestAddress page = run.start; page < run.end(); page = page + kPageSize) {
        Bytes bytes = space.host.memory().read_some({page, kPageSize});
        if (bytes.empty()) break;  // The file ends here.
        if (std::ranges::any_of(bytes, std::identity{})) pages.emplace(page, std::move(bytes));
      }
    }
  }
  return pages;
}

}  // namespace drec
