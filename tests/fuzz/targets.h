// What is fuzzed. Each takes any bytes, and throws if a parser breaks one of its promises.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace drec::fuzz {

// Each says whether the parser accepted anything.

// A log file. Nothing in it is run.
bool try_log(ByteView input);
// The packed records of an item.
bool try_records(ByteView input);
// What a debugger sends.
bool try_gdb(ByteView input);

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error{std::string{"it should hold that "} + promise};
}

inline bool is_printable(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

}  // namespace drec::fuzz
