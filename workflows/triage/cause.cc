#include "workflows/triage/cause.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace drec::triaging {
namespace {

std::vector<std::size_t> join_by_ties(std::span<const Cause* const> causes) {
  std::vector<std::size_t> leaders(causes.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](std::size_t index) {
    while (leaders[index] != index) index = leaders[index] = leaders[leaders[index]];
    return index;
  };
  std::map<std::string_view, std::size_t> first_with;
  for (std::size_t index = 0; index < causes.size(); ++index) {
    for (const std::string& tie : causes[index]->ties) {
      const std::size_t one = leader_of(first_with.emplace(tie, index).first->second);
      const std::size_t other = leader_of(index);
      leaders[std::max(one, other)] = std::min(one, other);
    }
  }
  for (std::size_t index = 0; index < causes.size(); ++index) leaders[index] = leader_of(index);
  return leaders;
}

}  // namespace

bool Cause::shares_tie_with(const Cause& other) const {
  return std::ranges::find_first_of(ties, other.ties) != ties.end();
}

std::vector<Membership> group_causes(std::span<const Cause* const> causes) {
  const std::vector<std::size_t> groups = join_by_ties(causes);
  std::set<std::size_t> firm;
  std::map<std::string_view, std::set<std::size_t>> offering;
  for (std::size_t index = 0; index < causes.size(); ++index) {
    if (!causes[index]->seeks.empty()) continue;
    firm.insert(groups[index]);
    for (const std::string& offer : causes[index]->offers) offering[offer].insert(groups[index]);
  }
  std::map<std::size_t, std::set<std::size_t>> homes;
  for (std::size_t index = 0; index < causes.size(); ++index) {
    if (firm.contains(groups[index])) continue;
    const std::set<std::size_t>& found = offering[causes[index]->seeks];
    homes[groups[index]].insert(found.begin(), found.end());
  }
  std::vector<Membership> memberships;
  for (const std::size_t group : groups) {
    const std::set<std::size_t>& home = homes[group];
    memberships.push_back({group, home.size() == 1 ? *home.begin() : group});
  }
  return memberships;
}

}  // namespace drec::triaging
