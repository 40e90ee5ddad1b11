// A difference between two runs, for people.
#pragma once

#include <string>
#include <string_view>

#include "drec/diff.h"

namespace drec::cli {

// Harmless lines. The runs are called `a` and `b`.
std::string describe_difference(const Difference& difference, std::string_view a,
                                std::string_view b);

}  // namespace drec::cli
