// Endless recursion as one cycle, wherever in it the stack ran out.
#pragma once

#include <map>

#include "workflows/origin/symbols.h"

namespace drec::triaging {

struct Recursion {
  // One frame for each own function that recurs, under a name that is the same in every run.
  std::map<std::string, StackFrame> functions;
  origin::CallStack cycle;  // Empty if the calls follow no pattern.
};

Recursion find_recursion(const origin::CallStack& stack, origin::Symbols& symbols);

}  // namespace drec::triaging
