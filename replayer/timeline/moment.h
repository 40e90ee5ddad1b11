// An instant in the life of a process, and the order of all of them.
#pragma once

#include <compare>
#include <cstdint>

#include "base/address.h"

namespace drec {

// Each instruction that can lead backwards counts one tick, so between two ticks the ip only grows.
struct Moment {
  enum class Phase : std::uint8_t {
    kInstruction,  // The thread that has the turn is about to run one.
    kSignal,       // It is about to get one.
    kEnd,
    kDiverged,
  };

  std::uint64_t step = 0;  // The item of the route that is being replayed.
  std::uint64_t ticks = 0;
  GuestAddress ip{};
  Phase phase = Phase::kInstruction;

  bool is_last() const { return phase == Phase::kEnd || phase == Phase::kDiverged; }
  // Roughly in proportion to the time that it takes to get here.
  double work() const {
    constexpr double kTicksPerItem = 4000;
    return static_cast<double>(ticks) + kTicksPerItem * static_cast<double>(step);
  }
  auto operator<=>(const Moment&) const = default;
};

}  // namespace drec
