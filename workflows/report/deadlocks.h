// Circles of threads that wait for each other.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "drec/report.h"

namespace drec::reporting {

// `only_wakers` gives for a thread the one that alone can end its wait. Each circle starts
// with its earliest member of `threads`.
std::vector<std::vector<int>> find_deadlocks(std::span<const ThreadReport> threads,
                                             const std::map<int, int>& only_wakers);

}  // namespace drec::reporting
