// A system call as a guest made it. Compiles freestanding.
#pragma once

#include <array>
#include <cstdint>

namespace drec {

struct Call {
  std::uint32_t number = 0;  // The kernel ignores the upper half of the register, too.
  std::array<std::uint64_t, 6> args{};

  constexpr bool operator==(const Call&) const = default;
};

// The kernel's own results for an interrupted call. A tracer sees them; a guest never does.
inline constexpr std::int64_t kRestartIfAsked = -512;        // ERESTARTSYS
inline constexpr std::int64_t kRestartAlways = -513;         // ERESTARTNOINTR
inline constexpr std::int64_t kRestartUnlessHandled = -514;  // ERESTARTNOHAND
inline constexpr std::int64_t kRestartWithBlock = -516;      // ERESTART_RESTARTBLOCK

constexpr bool is_error(std::int64_t result) { return result < 0 && result >= -4095; }

constexpr bool is_restart(std::int64_t result) {
  return result == kRestartIfAsked || result == kRestartAlways || result == kRestartUnlessHandled ||
         result == kRestartWithBlock;
}

}  // namespace drec
