// What the interpreter of rows needs from its caller. Compiles freestanding.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "base/address.h"

namespace drec {

template <typename T>
concept GuestMemory = requires(T memory, GuestAddress address, void* out, std::size_t size,
                               std::uint64_t limit) {
  // False if any of it is unreadable.
  { memory.read(address, out, size) } -> std::same_as<bool>;
  // The bytes up to and including the NUL, or up to the first unreadable one; at most `limit`.
  { memory.text_size(address, limit) } -> std::same_as<std::uint64_t>;
};

enum class InputKind { kData, kText };

// What a call overwrites although it is needed to tell what the call wrote.
struct Capacities {
  std::uint32_t items;         // Of the operand whose capacity is a field, such as a socklen_t.
  std::uint32_t control_size;  // The last msg_controllen.
  std::uint8_t name_size;      // The largest msg_namelen.
  bool has_time_left;          // Of the Shape::kTimeout operand.
};

}  // namespace drec
