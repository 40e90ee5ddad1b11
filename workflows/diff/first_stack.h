// The arguments and the environment in the stack that a program starts with.
#pragma once

#include <string>
#include <vector>

#include "logformat/items.h"

namespace drec {

struct FirstStack {
  // What lies beyond the bytes is left out.
  static FirstStack read(const item::WriteMemory& stack);

  GuestAddress address;
  std::vector<std::string> arguments, environment;
};

}  // namespace drec
