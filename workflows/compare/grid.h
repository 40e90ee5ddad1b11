// The inputs as points with one coordinate for each variable, counted from 0.
#pragma once

#include <cstdint>
#include <vector>

#include "drec/compare.h"

namespace drec::comparing {

using Point = std::vector<std::uint64_t>;
using Span = Interval<std::uint64_t>;
using Box = std::vector<Span>;

// Consecutive numbers. `end` is not one of them.
struct Stretch {
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - first; }
  bool contains(std::uint64_t number) const { return number >= first && number < end; }
};

Point lowest_corner(const Box& box);
Point highest_corner(const Box& box);
Box box_at(const Point& point);
bool contains(const Box& box, const Point& point);
bool overlap(const Box& a, const Box& b);

// Joins disjoint boxes that touch with a whole side, along the last axis first. The result is in
// the order of the lowest corners, and does not depend on the order of `boxes`.
std::vector<Box> join(std::vector<Box> boxes);

// Numbers the points, with the last coordinate changing fastest.
class Grid {
 public:
  // There is at least one, and their product fits.
  explicit Grid(std::vector<std::uint64_t> widths);

  std::size_t axes() const { return widths_.size(); }
  std::uint64_t width(std::size_t axis) const { return widths_[axis]; }
  std::uint64_t stride(std::size_t axis) const { return strides_[axis]; }
  std::uint64_t size() const { return widths_.front() * strides_.front(); }

  std::uint64_t index_of(const Point& point) const;
  Point point_at(std::uint64_t index) const;

  // The fewest stretches that are boxes: the rest of a row, whole rows, the start of a row.
  std::vector<Stretch> cut_into_boxes(Stretch stretch) const;
  Box box_of(Stretch stretch) const;  // It is one.

 private:
  std::vector<std::uint64_t> widths_;
  std::vector<std::uint64_t> strides_;
};

}  // namespace drec::comparing
