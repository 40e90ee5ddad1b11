// Where an operand lies, and how large it is. Compiles freestanding.
#pragma once

#include <linux/errno.h>

#include <cstdint>

#include "base/address.h"
#include "syscalls/call.h"
#include "syscalls/guest_memory.h"
#include "syscalls/operand.h"

namespace drec::rows {

// <algorithm> is not freestanding.
constexpr std::uint64_t at_most(std::uint64_t value, std::uint64_t limit) {
  return value < limit ? value : limit;
}

template <typename Sink, typename... Kind>
void yield(Sink& sink, Range range, Kind... kind) {
  if (!range.start.is_null() && !range.empty()) sink(range, kind...);
}

// Zero if the struct is null or unreadable.
template <typename T, GuestMemory Memory>
T load_field(Memory& memory, GuestAddress start, std::uint64_t offset) {
  T value;
  return !start.is_null() && memory.read(start + offset, &value, sizeof value) ? value : T{};
}

template <GuestMemory Memory>
GuestAddress address_of(const Operand& operand, const Call& call, Memory& memory) {
  const GuestAddress argument{call.args[operand.argument]};
  if (operand.pointer_offset == kDirect) [[likely]] {
    return argument;
  }
  return GuestAddress{load_field<std::uint64_t>(memory, argument, operand.pointer_offset)};
}

// The kernel rejects a negative count, or takes it for none.
constexpr std::uint64_t narrow(std::uint64_t count, Width width) {
  if (width == Width::kLong) return count;
  const auto low = static_cast<std::uint32_t>(count);
  return width == Width::kInt && static_cast<std::int32_t>(low) < 0 ? 0 : low;
}

constexpr std::uint64_t divide_rounding_up(std::uint64_t value, std::uint64_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

// select accepts any count and stops at the size of the descriptor table, which is not known here.
// This is the most that the table can hold unless fs.nr_open is raised.
inline constexpr std::uint64_t kMaxDescriptors = 1 << 20;

constexpr std::uint64_t to_items(std::uint64_t count, Scale scale) {
  constexpr std::uint64_t kFirstCapabilityVersion = 0x19980330;
  if (scale == Scale::kItems) [[likely]] {
    return count;
  }
  if (scale == Scale::kCapabilityVersion) return count == kFirstCapabilityVersion ? 1 : 2;
  if (scale == Scale::kPages) return divide_rounding_up(count, kPageSize);
  if (scale == Scale::kNodeBits) return count == 0 ? 0 : divide_rounding_up(count - 1, 64);
  return divide_rounding_up(at_most(count, kMaxDescriptors), 64);
}

constexpr std::uint64_t items_in_argument(const Extent& extent, const Call& call) {
  return to_items(narrow(call.args[extent.argument], extent.width), extent.scale);
}

template <GuestMemory Memory>
std::uint32_t items_in_field(const Extent& extent, std::uint8_t offset, const Call& call,
                             Memory& memory) {
  const GuestAddress start{call.args[extent.argument]};
  const std::uint64_t count = extent.width == Width::kShort
                                  ? load_field<std::uint16_t>(memory, start, offset)
                                  : load_field<std::uint32_t>(memory, start, offset);
  return static_cast<std::uint32_t>(to_items(narrow(count, extent.width), extent.scale));
}

constexpr std::uint64_t size_with(const Extent& extent, std::uint64_t items) {
  return extent.header + extent.item_size * items;
}

// Before the call.
template <GuestMemory Memory>
std::uint64_t input_size(const Extent& extent, const Call& call, Memory& memory) {
  if (extent.capacity == Capacity::kFixed) return extent.header;
  const std::uint64_t items = extent.capacity == Capacity::kArgument
                                  ? items_in_argument(extent, call)
                                  : items_in_field(extent, extent.capacity_offset, call, memory);
  return items <= extent.max_items ? size_with(extent, items) : 0;
}

// After the call. The kernel may report more items than there was room for.
template <GuestMemory Memory>
std::uint64_t written_size(const Extent& extent, const Call& call, std::int64_t result,
                           const Capacities& capacities, Memory& memory) {
  if (extent.capacity == Capacity::kFixed) return extent.header;
  std::uint64_t items =
      extent.capacity == Capacity::kArgument ? items_in_argument(extent, call) : capacities.items;
  if (result < 0) {
    items = at_most(items, extent.max_items);
  } else if (extent.filled == Filled::kResult) {
    items = at_most(items, result);
  }
  if (extent.filled == Filled::kField && result != -EFAULT) {
    items = at_most(items, items_in_field(extent, extent.filled_offset, call, memory));
  }
  return size_with(extent, items);
}

constexpr bool is_written(When when, std::int64_t result) {
  if (when == When::kNever) return false;
  if (result >= 0) [[likely]] {
    if (when == When::kPositive) return result > 0;
    return when != When::kFailure;
  }
  if (result == -EFAULT || when == When::kAlways || when == When::kFailure) return true;
  return when == When::kSuccessOrInterrupted && (result == -EINTR || is_restart(result));
}

}  // namespace drec::rows
