// Comparing a task's registers with those of a position.
#pragma once

#include <optional>
#include <string>

#include "base/x86_64/extended_registers.h"
#include "base/x86_64/registers.h"
#include "replayer/search/clue.h"

namespace drec {

struct RegisterDifference {
  std::string where;
  std::optional<Clue> clue{};  // If a probe can test it.
};

// The arithmetic flags do not count: CPUs differ in some, and a probe may have changed them.
std::optional<RegisterDifference> first_difference(const Registers& now, const Registers& wanted);
std::optional<RegisterDifference> first_difference(const ExtendedRegisters& now,
                                                   const ExtendedRegisters& wanted);

}  // namespace drec
