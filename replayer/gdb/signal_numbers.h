// The protocol numbers signals in a way of its own, the same for every system.
#pragma once

#include <cstdint>

namespace drec::gdb {

enum class GdbSignal : std::uint8_t {
  kNone = 0,
  kInterrupt = 2,
  kTrap = 5,
  kWaiting = 36,  // Linux lacks it. gdb neither stops for it nor mentions it.
  kUnknown = 143,
};

GdbSignal to_gdb_signal(int linux_number);

}  // namespace drec::gdb
