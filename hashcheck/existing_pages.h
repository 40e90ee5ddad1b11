// Which writable pages may hold anything but zeros, by the kind of their mapping.
#pragma once

#include <span>
#include <vector>

#include "base/process_maps.h"
#include "drec/result.h"
#include "hashcheck/page_hashes.h"
#include "hashcheck/page_runs.h"

namespace drec {

struct ExistingPages {
  PageRuns runs;  // In order of address.
  // If so, the first page that cannot be read marks that end, and no later one can be read either.
  bool may_pass_end_of_file = false;
};

// One for each of `mappings` that is writable. They are among `all_maps`.
Result<std::vector<ExistingPages>> find_existing_pages(const AddressSpaceView& space,
                                                       std::span<const MapsEntry> mappings,
                                                       std::span<const MapsEntry> all_maps);

}  // namespace drec
