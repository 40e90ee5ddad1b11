// The CPU as a guest sees it: this one, less the features whose results cannot be recorded.
#pragma once

#include <string>

#include "logformat/items.h"

namespace drec {

// Fills in the results.
void execute_for_guest(item::Instruction& instruction);

std::string cpu_brand();

}  // namespace drec
