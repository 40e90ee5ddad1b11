// Finds where two histories first differ, as far as their logs tell without a replay.
#pragma once

#include <array>
#include <optional>

#include "replayer/observer.h"
#include "workflows/diff/history.h"

namespace drec {

template <typename T>
using Sides = std::array<T, 2>;

using Histories = Sides<History>;

struct Split {
  std::string kind;  // As in Difference.
  Sides<std::size_t> strands{};
  // For blocks, the first event with hashes that the other never has.
  Sides<Moment> at{};
  Sides<bool> has_ended{};  // `at` is then its last.
  // For blocks, the stretches in which to look. See PathStretch.
  std::optional<Sides<std::vector<EventRange>>> active{};
};

// With `only_what_is_hashed`, an instrumented strand's deeds do not count, and no noise is forgiven
// in what others write.
std::optional<Split> find_first_split(const Histories& histories, bool only_what_is_hashed);

}  // namespace drec
