#include "workflows/compare/plan.h"

#include <algorithm>
#include <cmath>

#include "base/dice.h"

namespace drec::comparing {
namespace {

constexpr std::uint64_t kSamplesPerCell = 256;

Stretch part_of(std::uint64_t amount, Shard shard) {
  return {share_of(amount, shard.number - 1, shard.count),
          share_of(amount, shard.number, shard.count)};
}

// Of Wilson's score interval with continuity correction. It holds for independent draws, and
// drawing from equal shares only lessens the variance.
long double lowest_likely_share(std::uint64_t found, std::uint64_t samples) {
  constexpr long double kZ = 1.959964L;
  if (found == 0) return 0;
  const long double n = samples, k = found - 0.5L;
  return (k + kZ * kZ / 2 - kZ * std::sqrt(k * (n - k) / n + kZ * kZ / 4)) / (n + kZ * kZ);
}

}  // namespace

Plan::Plan(Grid grid, std::uint64_t steps, std::uint64_t seed, bool has_cells)
    : grid_(std::move(grid)), steps_(steps), seed_(seed) {
  if (!has_cells) return;
  const std::uint64_t wanted = std::max<std::uint64_t>(steps_ / kSamplesPerCell, 1);
  std::uint64_t rows = 1;
  while (rows * grid_.width(cut_axis_) < wanted) rows *= grid_.width(cut_axis_++);
  cuts_ = wanted / rows;
  cells_ = rows * cuts_;
}

std::uint64_t Plan::index_of_step(std::uint64_t step) const {
  if (!is_sampled()) return step;
  // A point that lies in two shares is drawn by each in proportion, so all are equally likely.
  const __uint128_t size = grid_.size();
  const __uint128_t place = step * size + (mix({seed_, step}) * size >> 64);
  return static_cast<std::uint64_t>(place / steps_);
}

std::uint64_t Plan::count_steps_before(std::uint64_t index) const {
  std::uint64_t count = share_of(steps_, index, grid_.size());
  while (count < steps_ && index_of_step(count) < index) ++count;
  return count;
}

Stretch Plan::steps_in(Stretch points) const {
  return {count_steps_before(points.first), count_steps_before(points.end)};
}

Stretch Plan::points_of(Shard shard) const {
  if (!has_cells()) return part_of(grid_.size(), shard);
  const Stretch cells = cells_of(shard);
  return {start_of_cell(cells.first), start_of_cell(cells.end)};
}

Stretch Plan::cells_of(Shard shard) const { return part_of(cells_, shard); }

Stretch Plan::points_of_cell(std::uint64_t cell) const {
  return {start_of_cell(cell), start_of_cell(cell + 1)};
}

std::uint64_t Plan::start_of_cell(std::uint64_t cell) const {
  const std::uint64_t width = grid_.width(cut_axis_);
  return (cell / cuts_ * width + share_of(width, cell % cuts_, cuts_)) * grid_.stride(cut_axis_);
}

Span confidence_interval(Span found, std::uint64_t samples, std::uint64_t total) {
  const auto at_least = [&](std::uint64_t count) {
    return static_cast<std::uint64_t>(std::ceil(lowest_likely_share(count, samples) * total));
  };
  return {at_least(found.low), total - at_least(samples - found.high)};
}

}  // namespace drec::comparing
