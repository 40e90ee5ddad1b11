// The memory that a call uses, by its row. The supervisor passes a guest's memory, and the runtime
// its own. No sink is given a null or empty range. Compiles freestanding.
#pragma once

#include <linux/errno.h>

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "base/address.h"
#include "syscalls/buffers.h"
#include "syscalls/call.h"
#include "syscalls/guest_memory.h"
#include "syscalls/pointer_lists.h"
#include "syscalls/row.h"

namespace drec {
namespace rows {

// The general cases stay out of line, to keep those of read, write and the clocks short.

template <GuestMemory Memory, typename Sink>
void yield_shaped_input(const Operand& operand, GuestAddress start, const Call& call,
                        Memory& memory, Capacities& capacities, Sink& sink) {
  const std::uint64_t count = items_in_argument(operand.extent, call);
  switch (operand.shape) {
    case Shape::kBuffer:
      return;
    case Shape::kText:
      return yield(sink, {start, memory.text_size(start, operand.extent.max_items)},
                   InputKind::kText);
    case Shape::kTextList:
      return yield_text_list(start, memory, sink);
    case Shape::kTimeout:
      capacities.has_time_left = (load_field<std::uint64_t>(memory, start, 0) |
                                  load_field<std::uint64_t>(memory, start, 8)) != 0;
      return yield(sink, {start, operand.extent.header}, InputKind::kData);
    case Shape::kIovecs:
      return yield(sink, iovec_array(start, count), InputKind::kData);
    case Shape::kMessage:
      yield(sink, {start, sizeof(KernelMsghdr)}, InputKind::kData);
      return yield_message_inputs(load_field<KernelMsghdr>(memory, start, 0), operand.is_payload,
                                  capacities, sink);
    case Shape::kMessages:
      yield(sink, {start, at_most(count, kMaxIovecs) * sizeof(KernelMmsghdr)}, InputKind::kData);
      return for_each_message(start, count, memory, [&](GuestAddress, const KernelMmsghdr& each) {
        yield_message_inputs(each.header, operand.is_payload, capacities, sink);
      });
  }
}

template <GuestMemory Memory, typename Sink>
[[gnu::noinline]] void yield_shaped_payload(const Operand& operand, GuestAddress start,
                                            const Call& call, std::int64_t result, Memory& memory,
                                            Sink& sink) {
  const std::uint64_t count = items_in_argument(operand.extent, call);
  if (operand.shape == Shape::kIovecs) {
    yield_iovec_bytes(iovec_array(start, count), result, memory, sink);
  } else if (operand.shape == Shape::kMessage) {
    yield_message_payload(load_field<KernelMsghdr>(memory, start, 0), result, memory, sink);
  } else if (operand.shape == Shape::kMessages) {
    for_each_message(start, at_most(count, result), memory,
                     [&](GuestAddress, const KernelMmsghdr& each) {
                       yield_message_payload(each.header, each.size, memory, sink);
                     });
  }
}

template <GuestMemory Memory, typename Sink>
void yield_shaped_write(const Operand& operand, GuestAddress start, const Call& call,
                        std::int64_t result, const Capacities& capacities, Memory& memory,
                        Sink& sink) {
  const std::uint64_t count = items_in_argument(operand.extent, call);
  if (operand.shape == Shape::kTimeout) {
    if (capacities.has_time_left) yield(sink, {start, operand.extent.header});
  } else if (operand.shape == Shape::kIovecs) {
    yield_iovec_bytes(iovec_array(start, count), bytes_moved(result), memory, sink);
  } else if (operand.shape == Shape::kMessage) {
    yield_received_message(start, load_field<KernelMsghdr>(memory, start, 0), result, capacities,
                           memory, sink);
  } else if (operand.shape == Shape::kMessages) {
    const bool faulted = result == -EFAULT;
    const auto visit = [&](GuestAddress address, const KernelMmsghdr& each) {
      if (!operand.is_payload) {
        yield_received_message(address, each.header, faulted ? result : each.size, capacities,
                               memory, sink);
      }
      yield(sink, {address + offsetof(KernelMmsghdr, size), sizeof each.size});
    };
    for_each_message(start, faulted ? count : at_most(count, result), memory, visit);
  }
}

template <GuestMemory Memory, typename Sink>
[[gnu::noinline]] void yield_inputs(const Row& row, const Call& call, Memory& memory,
                                    Capacities& out, Sink& sink) {
  for (std::size_t i = 0; i < row.operand_count; ++i) {
    const Operand& operand = row.operands[i];
    const Extent& extent = operand.extent;
    if (extent.capacity == Capacity::kField) [[unlikely]] {
      out.items = items_in_field(extent, extent.capacity_offset, call, memory);
    }
    if (!operand.is_input) continue;
    const GuestAddress start = address_of(operand, call, memory);
    if (start.is_null()) continue;
    if (operand.shape == Shape::kBuffer) {
      yield(sink, {start, input_size(extent, call, memory)}, InputKind::kData);
    } else {
      yield_shaped_input(operand, start, call, memory, out, sink);
    }
  }
}

template <GuestMemory Memory, typename Sink>
[[gnu::noinline]] void yield_writes(const Row& row, const Call& call, std::int64_t result,
                                    const Capacities& capacities, Memory& memory, Sink& sink) {
  for (std::size_t i = 0; i < row.operand_count; ++i) {
    const Operand& operand = row.operands[i];
    if (!is_written(operand.written, result)) continue;
    const GuestAddress start = address_of(operand, call, memory);
    if (start.is_null()) continue;
    if (operand.shape == Shape::kBuffer) {
      yield(sink, {start, written_size(operand.extent, call, result, capacities, memory)});
    } else {
      yield_shaped_write(operand, start, call, result, capacities, memory, sink);
    }
  }
}

}  // namespace rows

// Before the call: what the guest hands to the kernel, as far as its extent is known by then.
// The ranges come from the guest's arguments, so they need not be readable.
template <GuestMemory Memory, std::invocable<Range, InputKind> Sink>
void for_each_input(const Row& row, const Call& call, Memory& memory, Capacities& out, Sink sink) {
  out = {};
  if (row.has_inputs) rows::yield_inputs(row, call, memory, out, sink);
}

// After the call: the bytes that it consumed, in order.
template <GuestMemory Memory, std::invocable<Range> Sink>
void for_each_payload(const Row& row, const Call& call, std::int64_t result, Memory& memory,
                      Sink sink) {
  // Only the first operand can be a payload; the table checks that.
  const rows::Operand& operand = row.operands[0];
  if (!operand.is_payload || result <= 0) return;
  const GuestAddress start{call.args[operand.argument]};
  if (start.is_null()) return;
  if (operand.shape == rows::Shape::kBuffer) {
    rows::yield(sink, {start, rows::at_most(call.args[operand.extent.argument], result)});
  } else {
    rows::yield_shaped_payload(operand, start, call, result, memory, sink);
  }
}

// After the call: what the kernel wrote. With -EFAULT, which can follow a partial write, it is all
// that the kernel could have written, and need not be readable.
template <GuestMemory Memory, std::invocable<Range> Sink>
void for_each_write(const Row& row, const Call& call, std::int64_t result,
                    const Capacities& capacities, Memory& memory, Sink sink) {
  if (row.output == rows::Output::kNothing) return;
  if (row.output == rows::Output::kOther || result < 0) [[unlikely]] {
    return rows::yield_writes(row, call, result, capacities, memory, sink);
  }
  const rows::Operand& operand = row.operands[row.output_operand];
  const std::uint64_t size = row.output == rows::Output::kOneStruct
                                 ? operand.extent.header
                                 : rows::at_most(call.args[operand.extent.argument], result);
  rows::yield(sink, {GuestAddress{call.args[operand.argument]}, size});
}

}  // namespace drec
