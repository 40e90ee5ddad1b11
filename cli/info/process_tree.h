// A recording's processes as text for people.
#pragma once

#include <span>
#include <string>

#include "drec/log.h"

namespace drec::cli {

// A harmless table with each child indented below its parent. No line is long, however deep the
// tree or long the command.
std::string describe_process_tree(std::span<const ProcessInfo> processes);

}  // namespace drec::cli
