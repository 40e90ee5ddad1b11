// When two crashes are the same bug.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace drec::triaging {

// Each of its marks is a text that spells out some facts of a crash.
struct Cause {
  bool shares_tie_with(const Cause& other) const;
  auto operator<=>(const Cause&) const = default;

  // Crashes that share one, directly or through others, form a group. Never empty.
  std::vector<std::string> ties;
  // An access that lands far from its object does not show which that was, and a null may be mere
  // garbage. A group of such crashes joins the one that offers what they seek, unless several do.
  std::vector<std::string> offers{};
  std::string seeks{};
};

// For each cause, the index of the first in its group by the ties alone, and of the first in the
// group that it ends up with.
struct Membership {
  std::size_t group = 0;
  std::size_t bucket = 0;
};

std::vector<Membership> group_causes(std::span<const Cause* const> causes);

}  // namespace drec::triaging
