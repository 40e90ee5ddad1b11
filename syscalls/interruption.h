// What it takes to go on with a call that a signal has woken. Compiles freestanding.
#pragma once

#include <cstdint>

namespace drec::rows {

inline constexpr std::uint8_t kNoArgument = 0xff;

// A relative time-out that a second call would start anew.
struct Timeout {
  enum class Kind : std::uint8_t {
    kNone,
    kMilliseconds,     // An int. A negative one stands for none.
    kTimespec,         // A pointer, which may be null.
    kUpdatedTimespec,  // The same, and the kernel leaves the time left in it.
  };

  // Only the time at which the call began then tells how much is left.
  constexpr bool needs_start() const {
    return kind == Kind::kMilliseconds || kind == Kind::kTimespec;
  }

  Kind kind = Kind::kNone;
  std::uint8_t argument = kNoArgument;
};

// The signal mask that is in force only during the call, unless its pointer is null.
struct TemporaryMask {
  std::uint8_t argument = kNoArgument;
  bool is_indirect = false;  // The argument points to the pointer.
};

// What the result counts, for a call that a signal can make return with a part of its work done.
struct PartialResult {
  enum class Kind : std::uint8_t {
    kNone,
    kBytes,        // Of the first operand, through the descriptor args[0].
    kRandomBytes,  // Of the first operand.
    kSpliced,      // Bytes between two descriptors.
    kMessages,     // Of the first operand.
  };

  Kind kind = Kind::kNone;
  std::uint8_t flags_argument = kNoArgument;  // MSG_*, or SPLICE_F_*.
  std::uint8_t count_argument = kNoArgument;  // Of kSpliced.
};

}  // namespace drec::rows
