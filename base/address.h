// Addresses in a guest. Compiles freestanding.
#pragma once

#include <compare>
#include <cstdint>

namespace drec {

inline constexpr std::uint64_t kPageSize = 4096;

constexpr std::uint64_t round_up_to_page(std::uint64_t size) {
  return (size + kPageSize - 1) & ~(kPageSize - 1);
}

// It cannot be dereferenced, nor mixed up with a size.
class GuestAddress {
 public:
  constexpr GuestAddress() = default;
  constexpr explicit GuestAddress(std::uint64_t value) : value_(value) {}

  constexpr std::uint64_t value() const { return value_; }
  constexpr bool is_null() const { return value_ == 0; }
  constexpr GuestAddress page_start() const { return GuestAddress{value_ & ~(kPageSize - 1)}; }
  constexpr GuestAddress page_aligned_up() const { return GuestAddress{round_up_to_page(value_)}; }

  constexpr GuestAddress operator+(std::uint64_t size) const { return GuestAddress{value_ + size}; }
  constexpr GuestAddress operator-(std::uint64_t size) const { return GuestAddress{value_ - size}; }
  constexpr std::uint64_t operator-(GuestAddress other) const { return value_ - other.value_; }
  constexpr auto operator<=>(const GuestAddress&) const = default;

 private:
  std::uint64_t value_ = 0;
};

struct Range {
  GuestAddress start;
  std::uint64_t size = 0;

  // Empty unless `from` lies below `to`.
  static constexpr Range between(GuestAddress from, GuestAddress to) {
    return {from, from < to ? to - from : 0};
  }

  constexpr GuestAddress end() const { return start + size; }
  constexpr bool empty() const { return size == 0; }
  constexpr bool contains(GuestAddress address) const { return address - start < size; }
  constexpr bool overlaps(Range other) const {
    return !empty() && !other.empty() && (contains(other.start) || other.contains(start));
  }
  constexpr Range intersection(Range other) const {
    return between(start < other.start ? other.start : start,
                   end() < other.end() ? end() : other.end());
  }
  constexpr bool operator==(const Range&) const = default;
};

}  // namespace drec
