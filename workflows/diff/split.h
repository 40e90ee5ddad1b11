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
  Sides<StreamMoment> at{};
  Sides<bool> has_ended{};  // `at` is then its last.
  // For blocks, the stretches in which to look. See PathStretch.
  std::optional<Sides<std::vector<EventRange>>> active{};
};

enum class Strictness {
  kForgiving,  // Of noise in texts.
  kOutcome,    // Likewise, but only what is written and the ending count.
  kExact,
  kAsHashed,  // Exact, but of an instrumented strand only the path and the ending count.
};

struct HistoryComparison {
  std::optional<Split> first_split;
  std::uint64_t forgiven = 0;  // Deeds that are alike only but for noise.
};

HistoryComparison compare_histories(const Histories& histories, Strictness strictness);

}  // namespace drec
