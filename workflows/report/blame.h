// Which process of a tree caused the failure. docs/report.md gives the rules.
#pragma once

#include <set>
#include <vector>

#include "workflows/report/survey.h"

namespace drec::reporting {

struct Blame {
  ProcessIndex culprit = 0;
  std::vector<ProcessIndex> also_stuck{};  // The likelier causes first.
  std::vector<ProcessIndex> other_crashes{};
};

// `sanitized` holds the processes in which a sanitizer has reported. `chosen` overrides the search.
Blame find_blame(const Survey& survey, const std::set<ProcessIndex>& sanitized,
                 std::optional<ProcessIndex> chosen);

}  // namespace drec::reporting
