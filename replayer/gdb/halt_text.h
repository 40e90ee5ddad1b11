// What the user should know about a halt, where gdb has no words for it.
#pragma once

#include <string>

#include "replayer/timeline/timeline.h"

namespace drec::gdb {

// One line, or nothing.
std::string explain(const Halt& halt, const Timeline& timeline);

}  // namespace drec::gdb
