// Which points are tried, and by which shard.
#pragma once

#include <cstdint>

#include "workflows/compare/grid.h"

namespace drec::comparing {

// A *step* tries one point. Steps are numbered in the order of their points. With fewer steps than
// points, each draws its point from its own equal share of the grid.
//
// A *cell* is a box with a few hundred samples, in which borders are searched without regard to any
// other. A shard takes whole cells, so the boxes that are found do not depend on the shards.
class Plan {
 public:
  Plan(Grid grid, std::uint64_t steps, std::uint64_t seed, bool has_cells);

  const Grid& grid() const { return grid_; }
  std::uint64_t steps() const { return steps_; }
  bool is_sampled() const { return steps_ < grid_.size(); }
  bool has_cells() const { return cells_ > 0; }
  std::uint64_t cells() const { return cells_; }

  std::uint64_t index_of_step(std::uint64_t step) const;
  Stretch steps_in(Stretch points) const;

  Stretch points_of(Shard shard) const;
  Stretch cells_of(Shard shard) const;
  Stretch points_of_cell(std::uint64_t cell) const;

 private:
  std::uint64_t start_of_cell(std::uint64_t cell) const;
  std::uint64_t count_steps_before(std::uint64_t index) const;

  Grid grid_;
  std::uint64_t steps_;
  std::uint64_t seed_;
  std::uint64_t cells_ = 0;
  // A cell has one coordinate on the axes before this one, a part of this, and all of the rest.
  std::size_t cut_axis_ = 0;
  std::uint64_t cuts_ = 1;
};

// amount * part / parts, rounded down, without overflow.
inline std::uint64_t share_of(std::uint64_t amount, std::uint64_t part, std::uint64_t parts) {
  return static_cast<std::uint64_t>(__uint128_t{amount} * part / parts);
}

// How many of `total` points differ, at 95% confidence, if some number within `found` of the
// samples do.
Span confidence_interval(Span found, std::uint64_t samples, std::uint64_t total);

}  // namespace drec::comparing
