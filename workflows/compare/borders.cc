#include "workflows/compare/borders.h"

#include <algorithm>
#include <deque>

#include "base/dice.h"
#include "base/error.h"

namespace drec::comparing {
namespace {

// For each cell. Where there are few cells, they share the larger figures.
constexpr std::uint64_t kBoxes = 16, kBoxesOfAll = 32;
constexpr std::uint64_t kProbes = 512, kProbesOfAll = 2048;

constexpr std::uint64_t kProbesPerFace = 16;
constexpr int kProbesInside = 8;
constexpr int kMostAttempts = 8;

// One of the ways in which a box can grow.
struct Direction {
  std::size_t axis;
  bool is_up;

  std::uint64_t front(const Box& box) const { return is_up ? box[axis].high : box[axis].low; }
  std::uint64_t back(const Box& box) const { return is_up ? box[axis].low : box[axis].high; }
  std::uint64_t distance(std::uint64_t from, std::uint64_t to) const {
    return is_up ? to - from : from - to;
  }
  std::uint64_t ahead(const Box& box, std::uint64_t by) const {
    return is_up ? front(box) + by : front(box) - by;
  }
  Box extend(Box box, std::uint64_t by) const {
    (is_up ? box[axis].high : box[axis].low) = ahead(box, by);
    return box;
  }
};

class BorderSearch {
 public:
  BorderSearch(const Plan& plan, std::uint64_t cell, KnownPoints samples, const Probe& probe)
      : grid_(plan.grid()),
        points_(plan.points_of_cell(cell)),
        cell_(grid_.box_of(points_)),
        known_(std::move(samples)),
        probe_(probe),
        most_boxes_(std::max(kBoxes, kBoxesOfAll / plan.cells())),
        most_known_(known_.size() + std::max(kProbes, kProbesOfAll / plan.cells())) {}

  Result<std::vector<Box>> run(const Point& landmark) {
    if (contains(cell_, landmark)) DREC_TRY(differs(landmark));
    DREC_TRY(probe_faces());
    for (const auto& [index, is_different] : known_) {
      if (is_different) seeds_.push_back(grid_.point_at(index));
    }
    for (; !seeds_.empty() && may_go_on(); seeds_.pop_front()) {
      const Point& seed = seeds_.front();
      const auto covers = [&](const Box& box) { return contains(box, seed); };
      if (std::ranges::any_of(boxes_, covers) || !DREC_TRY(differs(seed))) continue;
      boxes_.push_back(DREC_TRY(find_box(seed)));
      add_neighbours_of(boxes_.back());
    }
    return join(std::move(boxes_));
  }

 private:
  bool may_go_on() const { return boxes_.size() < most_boxes_ && known_.size() < most_known_; }

  Result<bool> differs(const Point& point) {
    const std::uint64_t index = grid_.index_of(point);
    const auto known = known_.find(index);
    if (known != known_.end()) return known->second;
    const bool is_different = DREC_TRY(probe_(index));
    return known_[index] = is_different;
  }

  Result<bool> all_differ(const std::vector<Point>& points) {
    for (const Point& point : points) {
      if (!DREC_TRY(differs(point))) return false;
    }
    return true;
  }

  // A box may reach from the next cell into this one, and not as far as its first sample.
  Result<> probe_faces() {
    std::size_t axis = 0;
    while (axis + 1 < grid_.axes() && cell_[axis].low == cell_[axis].high) ++axis;
    const std::uint64_t face = grid_.stride(axis);
    for (std::uint64_t nth = 0; nth < kProbesPerFace; ++nth) {
      const std::uint64_t offset = share_of(face - 1, nth, kProbesPerFace - 1);
      DREC_TRY(differs(grid_.point_at(points_.first + offset)));
      DREC_TRY(differs(grid_.point_at(points_.end - face + offset)));
    }
    return {};
  }

  // Bisection may leap over points that are alike. One that a probe finds holds back the next try.
  Result<Box> find_box(const Point& seed) {
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
      Box box = box_at(seed);
      for (std::size_t axis = grid_.axes(); axis-- > 0;) {
        for (const bool is_up : {false, true}) box = DREC_TRY(grow(box, {axis, is_up}, seed));
      }
      if (DREC_TRY(all_differ(points_within(box)))) return box;
    }
    return box_at(seed);
  }

  Result<Box> grow(const Box& box, Direction direction, const Point& seed) {
    const std::uint64_t room = room_for(box, direction);
    std::uint64_t reached = 0, refused = room + 1;
    // The two ends come first, since they settle most cases.
    for (std::uint64_t by = 1; refused - reached > 1;) {
      std::vector<Point> front{seed, lowest_corner(box), highest_corner(box)};
      for (Point& point : front) point[direction.axis] = direction.ahead(box, by);
      const bool is_within = DREC_TRY(all_differ(front));
      (is_within ? reached : refused) = by;
      by = refused > room ? room : reached + (refused - reached) / 2;
    }
    return direction.extend(box, reached);
  }

  // Up to the cell's side, another box, or a point that is known to be alike.
  std::uint64_t room_for(const Box& box, Direction direction) const {
    const std::uint64_t front = direction.front(box);
    Box reach = direction.extend(box, direction.distance(front, direction.front(cell_)));
    const auto stop_before = [&](const Box& obstacle) {
      if (!overlap(reach, obstacle)) return;
      reach = direction.extend(box, direction.distance(front, direction.back(obstacle)) - 1);
    };
    for (const Box& other : boxes_) stop_before(other);
    for (const auto& [index, is_different] : known_) {
      if (!is_different) stop_before(box_at(grid_.point_at(index)));
    }
    return direction.distance(front, direction.front(reach));
  }

  std::vector<Point> points_within(const Box& box) const {
    std::vector<Point> points{lowest_corner(box), highest_corner(box)};
    Dice dice{mix({grid_.index_of(points[0]), grid_.index_of(points[1])})};
    for (int nth = 0; nth < kProbesInside; ++nth) {
      Point& point = points.emplace_back();
      for (const Span& span : box) point.push_back(span.low + dice.below(span.high - span.low + 1));
    }
    return points;
  }

  // The border may lie elsewhere in another row than the seed's.
  void add_neighbours_of(const Box& box) {
    for (const Point& corner : {lowest_corner(box), highest_corner(box)}) {
      for (std::size_t axis = 0; axis < grid_.axes(); ++axis) {
        for (const Direction direction : {Direction{axis, false}, Direction{axis, true}}) {
          if (direction.front(box) == direction.front(cell_)) continue;
          seeds_.emplace_back(corner)[axis] = direction.ahead(box, 1);
        }
      }
    }
  }

  const Grid& grid_;
  Stretch points_;
  Box cell_;
  KnownPoints known_;
  const Probe& probe_;
  std::uint64_t most_boxes_;
  std::uint64_t most_known_;
  std::deque<Point> seeds_;
  std::vector<Box> boxes_;
};

}  // namespace

Result<std::vector<Box>> find_borders(const Plan& plan, std::uint64_t cell, KnownPoints samples,
                                      const Point& landmark, const Probe& probe) {
  return BorderSearch{plan, cell, std::move(samples), probe}.run(landmark);
}

}  // namespace drec::comparing
