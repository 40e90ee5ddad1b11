#include "workflows/compare/grid.h"

#include <algorithm>
#include <compare>
#include <numeric>

namespace drec::comparing {
namespace {

Point corner(const Box& box, std::uint64_t Span::*side) {
  Point point;
  for (const Span& span : box) point.push_back(span.*side);
  return point;
}

std::strong_ordering order_across(const Box& a, const Box& b, std::size_t axis) {
  for (std::size_t other = 0; other < a.size(); ++other) {
    if (other == axis || a[other] == b[other]) continue;
    return std::tie(a[other].low, a[other].high) <=> std::tie(b[other].low, b[other].high);
  }
  return std::strong_ordering::equal;
}

std::vector<Box> join_along(std::size_t axis, std::vector<Box> boxes) {
  std::ranges::sort(boxes, [axis](const Box& a, const Box& b) {
    const std::strong_ordering order = order_across(a, b, axis);
    return std::is_eq(order) ? a[axis].low < b[axis].low : std::is_lt(order);
  });
  std::vector<Box> joined;
  for (Box& box : boxes) {
    if (!joined.empty() && std::is_eq(order_across(joined.back(), box, axis)) &&
        joined.back()[axis].high + 1 == box[axis].low) {
      joined.back()[axis].high = box[axis].high;
    } else {
      joined.push_back(std::move(box));
    }
  }
  return joined;
}

}  // namespace

Point lowest_corner(const Box& box) { return corner(box, &Span::low); }

Point highest_corner(const Box& box) { return corner(box, &Span::high); }

Box box_at(const Point& point) {
  Box box;
  for (const std::uint64_t coordinate : point) box.push_back({coordinate, coordinate});
  return box;
}

bool contains(const Box& box, const Point& point) {
  return std::ranges::equal(
      box, point, [](Span span, std::uint64_t at) { return at >= span.low && at <= span.high; });
}

bool overlap(const Box& a, const Box& b) {
  return std::ranges::equal(a, b,
                            [](Span x, Span y) { return x.low <= y.high && y.low <= x.high; });
}

std::vector<Box> join(std::vector<Box> boxes) {
  for (std::size_t axis = boxes.empty() ? 0 : boxes.front().size(); axis-- > 0;) {
    boxes = join_along(axis, std::move(boxes));
  }
  std::ranges::sort(boxes, [](const Box& a, const Box& b) {
    return std::ranges::lexicographical_compare(a, b, {}, &Span::low, &Span::low);
  });
  return boxes;
}

Grid::Grid(std::vector<std::uint64_t> widths) : widths_(std::move(widths)), strides_(axes()) {
  std::exclusive_scan(widths_.rbegin(), widths_.rend(), strides_.rbegin(), std::uint64_t{1},
                      std::multiplies{});
}

std::uint64_t Grid::index_of(const Point& point) const {
  return std::inner_product(point.begin(), point.end(), strides_.begin(), std::uint64_t{0});
}

Point Grid::point_at(std::uint64_t index) const {
  Point point(axes());
  for (std::size_t axis = 0; axis < axes(); ++axis)
    point[axis] = index / stride(axis) % width(axis);
  return point;
}

std::vector<Stretch> Grid::cut_into_boxes(Stretch stretch) const {
  std::vector<Stretch> pieces;
  while (stretch.size() > 0) {
    std::size_t axis = 0;
    while (stretch.first % stride(axis) != 0 || stride(axis) > stretch.size()) ++axis;
    const std::uint64_t count =
        std::min(stretch.size() / stride(axis), width(axis) - point_at(stretch.first)[axis]);
    pieces.push_back({stretch.first, stretch.first + count * stride(axis)});
    stretch.first = pieces.back().end;
  }
  return pieces;
}

Box Grid::box_of(Stretch stretch) const {
  Box box = box_at(point_at(stretch.first));
  const Point last = point_at(stretch.end - 1);
  for (std::size_t axis = 0; axis < axes(); ++axis) box[axis].high = last[axis];
  return box;
}

}  // namespace drec::comparing
