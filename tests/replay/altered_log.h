// Logs that are intact but wrong.
#pragma once

#include <functional>

#include "logformat/items.h"
#include "tests/replay/guest_run.h"

namespace drec::test {

// A log with valid checksums, in which `change` has altered one item by returning true.
std::filesystem::path altered(const Recorded& recorded, const std::function<bool(Item&)>& change);

// The replay must diverge.
Divergence divergence_of(const std::filesystem::path& log, bool fast_path = true);

}  // namespace drec::test
