// A piece of guest memory that a call uses, as plain data. Compiles freestanding.
#pragma once

#include <cstdint>

namespace drec::rows {

// The kernel moves no more than this in one call (MAX_RW_COUNT).
inline constexpr std::uint32_t kMaxTransfer = 0x7ffff000;

// How the kernel declares a count. It ignores the rest of the register, which may hold garbage.
enum class Width : std::uint8_t { kInt, kUnsigned, kShort, kLong };

// Where the guest states how many items a buffer has room for.
enum class Capacity : std::uint8_t {
  kFixed,     // Nowhere: the buffer is one struct.
  kArgument,  // In an argument.
  kField,     // In the struct that an argument points to.
};

// Where the kernel states how many of them it used.
enum class Filled : std::uint8_t { kWhole, kResult, kField };

// How the stated number becomes a number of items.
enum class Scale : std::uint8_t {
  kItems,
  kDescriptorBits,     // select: bits, in whole words
  kNodeBits,           // NUMA masks: one more than the bits, in whole words
  kPages,              // mincore: bytes, with an item for each page
  kCapabilityVersion,  // capget, capset: the version decides
};

// The size of a buffer is `header + item_size * items`.
struct Extent {
  Capacity capacity = Capacity::kFixed;
  Filled filled = Filled::kWhole;
  Width width = Width::kLong;
  Scale scale = Scale::kItems;
  std::uint8_t argument = 0;  // Holds the capacity, or points to it.
  std::uint8_t capacity_offset = 0;
  std::uint8_t filled_offset = 0;
  std::uint8_t item_size = 1;
  std::uint16_t header = 0;
  // Bounds the work for a capacity that the kernel has not accepted, and that may be garbage.
  std::uint32_t max_items = kMaxTransfer;
};

enum class Shape : std::uint8_t {
  kBuffer,
  kText,      // Ends with a NUL, or after `max_items` bytes.
  kTextList,  // argv, envp
  kTimeout,   // Of select and ppoll, which write the time left unless it was zero.
  kIovecs,
  kMessage,   // msghdr
  kMessages,  // An array of mmsghdr.
};

// The results with which the kernel writes an operand.
enum class When : std::uint8_t {
  kNever,
  kSuccess,
  kPositive,
  kFailure,
  kSuccessOrInterrupted,
  kAlways,
};

inline constexpr std::uint8_t kDirect = 0xff;

struct Operand {
  Shape shape = Shape::kBuffer;
  std::uint8_t argument = 0;
  // Unless kDirect, the argument points to a struct that has the address at this offset.
  std::uint8_t pointer_offset = kDirect;
  bool is_input = false;    // Read by the kernel, to an extent known before the call.
  bool is_payload = false;  // Read by the kernel, to the extent of the result.
  When written = When::kNever;
  Extent extent;
};

}  // namespace drec::rows
