// What a call says about its program, and what it gives it.
#pragma once

#include <optional>
#include <set>

#include "workflows/diff/history.h"

namespace drec {

// Without pointers, time-outs, pids, and the size of a payload.
Likeness likeness_of_arguments(const DecodedCall& call, const NoiseFilter& noise);

// Follows the calls of one address space.
class InputSorter {
 public:
  struct Given {
    InputSource kind;
    std::uint64_t hash;
  };
  // Nothing, if what the call gives differs in every run without a program's minding.
  std::optional<Given> take(const DecodedCall& call);

 private:
  std::set<int> random_sources_;
};

}  // namespace drec
