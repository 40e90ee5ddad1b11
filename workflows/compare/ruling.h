// What became of one input.
#pragma once

#include <cstdint>

namespace drec::comparing {

// Of two rulings on one input, the later in this list holds.
enum class Ruling : std::uint8_t {
  kUntried,
  kAlike,
  kForgiven,
  kTimedOut,
  kDifferent,
  kConfirmed,  // Different, and each command did the same several times over.
  kUnstable,
};

constexpr bool is_different(Ruling ruling) {
  return ruling == Ruling::kDifferent || ruling == Ruling::kConfirmed;
}

}  // namespace drec::comparing
