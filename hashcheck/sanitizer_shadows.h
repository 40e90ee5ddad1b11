// Where sanitizers keep their notes on other memory, within their terabytes of reserved space.
#pragma once

#include <span>
#include <vector>

#include "base/address.h"
#include "base/process_maps.h"

namespace drec {

// The pages that would shadow the ends of each mapping under any sanitizer, in order of address.
std::vector<GuestAddress> likely_shadow_pages(std::span<const MapsEntry> maps);

}  // namespace drec
