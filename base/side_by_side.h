// Doing the same work for two sides at once.
#pragma once

#include <cstddef>
#include <functional>

#include "drec/result.h"

namespace drec {

// Calls `work` with 0 on this thread, and with 1 on another. Gives the first side's error first.
Result<> run_side_by_side(const std::function<Result<>(std::size_t side)>& work);

}  // namespace drec
