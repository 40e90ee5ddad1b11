// From samples to boxes, by bisection.
#pragma once

#include <functional>
#include <map>

#include "workflows/compare/plan.h"

namespace drec::comparing {

// Whether the commands differ, by the index of the point.
using KnownPoints = std::map<std::uint64_t, bool>;
using Probe = std::function<Result<bool>(std::uint64_t index)>;

// Disjoint boxes within the cell. Each point in them that was sampled or probed differs, and their
// lowest corners were probed. The work is bounded, so some samples may lie in none. `landmark` is
// where programs are most likely to have a special case.
Result<std::vector<Box>> find_borders(const Plan& plan, std::uint64_t cell, KnownPoints samples,
                                      const Point& landmark, const Probe& probe);

}  // namespace drec::comparing
