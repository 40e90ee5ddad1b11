// Where a function gets instrumented, so that the sites it passes tell its path.
//
// Of a branch's two ways one leaves a mark, as do a function's entry, a computed jump's target and
// each round of a loop. A mark costs no code until its way joins another. A site there adds a
// constant of its own to a register, the *tally*. Before a call or a return, a site hands the tally
// in to the thread's hash.
#pragma once

#include <cstdint>
#include <vector>

#include "hashcheck/compiler/flow_graph.h"

namespace drec::compiler {

struct Site {
  enum class Action : std::uint8_t {
    kStartTally,
    kAddToTally,
    kStirTally,  // So that the order of a loop's rounds counts.
    kHandInTally,
    kHandInMark,  // There is no tally.
  };

  Action action;
  const Statement* before;
  // `before` is a call or leaves the function, so the flags and the red zone are free.
  bool is_at_call = false;
};

struct SiteNeeds {
  bool has_tally_register = false;  // Otherwise each mark is handed in by itself.
  bool order_counts = false;
};

// In the order of the text.
std::vector<Site> choose_sites(const std::vector<Block>& blocks, SiteNeeds needs);

}  // namespace drec::compiler
