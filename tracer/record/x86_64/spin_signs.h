// What shows that a task is in a loop that only waits.
#pragma once

#include <algorithm>

#include "base/memory_reader.h"
#include "base/x86_64/register_numbers.h"

namespace drec {

// Such a loop may count its rounds. An interruption nearly always finds it at its `pause`, which is
// slow.
inline bool is_at_pause(const MemoryReader& memory, const Registers& registers) {
  constexpr std::array<std::uint8_t, 2> kPause{0xf3, 0x90};
  std::array<std::uint8_t, 2 * kPause.size()> around{};
  memory.read_some(registers.ip() - kPause.size(), around);
  return std::search(around.begin(), around.end(), kPause.begin(), kPause.end()) != around.end();
}

inline bool have_same_values(const Registers& one, const Registers& other) {
  return std::ranges::all_of(kGeneralRegisters,
                             [&](auto member) { return one.*member == other.*member; });
}

}  // namespace drec
