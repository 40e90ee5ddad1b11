// The words in which rows are written. Compiles freestanding.
#pragma once

#include <linux/errno.h>
#include <sys/syscall.h>

#include <cstdint>

#include "syscalls/operand.h"
#include "syscalls/row.h"

namespace drec::rows {

inline constexpr std::uint32_t kMaxPath = 4096;
// The kernel accepts a struct that has grown, up to a page.
inline constexpr std::uint32_t kMaxGrownStruct = 4096;

// Places.

struct Arg {
  std::uint8_t index;
};

// A member of the struct that an argument points to.
struct Field {
  Arg parent;
  std::uint8_t offset = 0;
};

// Where a buffer's address is.
struct Pointer {
  constexpr Pointer(Arg arg) : argument(arg.index) {}
  constexpr Pointer(Field field) : argument(field.parent.index), offset(field.offset) {}

  std::uint8_t argument;
  std::uint8_t offset = kDirect;
};

// Extents. The row's signature gives the width of a count in an argument.

template <typename T>
constexpr Extent one() {
  return {.header = sizeof(T)};
}

template <typename T>
constexpr Extent array_of(Arg count, std::uint32_t max_items = kMaxTransfer / sizeof(T)) {
  return {.capacity = Capacity::kArgument,
          .argument = count.index,
          .item_size = sizeof(T),
          .max_items = max_items};
}

template <typename T>
constexpr Extent array_of(Field count, Width width,
                          std::uint32_t max_items = kMaxTransfer / sizeof(T)) {
  return {.capacity = Capacity::kField,
          .width = width,
          .argument = count.parent.index,
          .capacity_offset = count.offset,
          .item_size = sizeof(T),
          .max_items = max_items};
}

constexpr Extent bytes(Arg count, std::uint32_t max_size = kMaxTransfer) {
  return array_of<char>(count, max_size);
}

constexpr Extent counted_by_result(Extent capacity) {
  capacity.filled = Filled::kResult;
  return capacity;
}

constexpr Extent counted_by_result(Arg capacity) { return counted_by_result(bytes(capacity)); }

// The kernel leaves the count at this offset of the struct that states the capacity.
constexpr Extent counted_at(std::uint8_t offset, Extent capacity) {
  capacity.filled = Filled::kField;
  capacity.filled_offset = offset;
  return capacity;
}

// The argument points to a socklen_t that has the capacity before the call, and the count after.
template <typename T = char>
constexpr Extent counted_in_place(Arg length) {
  return counted_at(0, array_of<T>(Field{length}, Width::kInt));
}

template <typename Header>
constexpr Extent after(Extent items) {
  items.header = sizeof(Header);
  return items;
}

constexpr Extent scaled(Scale scale, Extent extent) {
  extent.scale = scale;
  return extent;
}

// Operands.

constexpr Operand reads(Pointer at, Extent extent, Shape shape = Shape::kBuffer) {
  return {.shape = shape,
          .argument = at.argument,
          .pointer_offset = at.offset,
          .is_input = true,
          .extent = extent};
}

constexpr Operand writes(Pointer at, Extent extent, When when = When::kSuccess) {
  return {.argument = at.argument, .pointer_offset = at.offset, .written = when, .extent = extent};
}

constexpr Operand also_written(Operand operand, When when = When::kSuccess) {
  operand.written = when;
  return operand;
}

constexpr Operand updates(Pointer at, Extent extent, When when = When::kSuccess) {
  return also_written(reads(at, extent), when);
}

template <typename T>
constexpr Operand reads(Pointer at) {
  return reads(at, one<T>());
}

template <typename T>
constexpr Operand writes(Pointer at, When when = When::kSuccess) {
  return writes(at, one<T>(), when);
}

template <typename T>
constexpr Operand updates(Pointer at, When when = When::kSuccess) {
  return updates(at, one<T>(), when);
}

constexpr Operand reads_text(Arg at, std::uint32_t max_size = kMaxPath) {
  return reads(at, {.max_items = max_size}, Shape::kText);
}

// The kernel consumes as much of the operand as the result says.
constexpr Operand as_payload(Operand operand) {
  operand.is_payload = true;
  return operand;
}

constexpr Operand sends(Arg at, Arg size) {
  return as_payload({.argument = at.index, .extent = counted_by_result(size)});
}

constexpr Operand sends_iovecs(Arg at, Arg count) {
  return as_payload(
      reads(at, {.capacity = Capacity::kArgument, .argument = count.index}, Shape::kIovecs));
}

constexpr Operand fills_iovecs(Arg at, Arg count) {
  return also_written(
      reads(at, {.capacity = Capacity::kArgument, .argument = count.index}, Shape::kIovecs));
}

// Rows.

constexpr Row refused(Key key, const char* signature, std::uint8_t error = ENOSYS) {
  Row row{key, signature, Blocks::kNever, {}, Handling::kRefused};
  row.refusal = error;
  return row;
}

constexpr Row refused_quietly(Key key, const char* signature, std::uint8_t error = ENOSYS) {
  Row row = refused(key, signature, error);
  row.quiet = true;
  return row;
}

// Interruptions.

constexpr Timeout timeout_in_milliseconds(Arg at) {
  return {Timeout::Kind::kMilliseconds, at.index};
}

constexpr Timeout timeout_at(Arg at) { return {Timeout::Kind::kTimespec, at.index}; }

constexpr Timeout updated_timeout_at(Arg at) { return {Timeout::Kind::kUpdatedTimespec, at.index}; }

constexpr TemporaryMask mask_at(Pointer at) { return {at.argument, at.offset != kDirect}; }

constexpr PartialResult partial_bytes(Arg flags = {kNoArgument}) {
  return {PartialResult::Kind::kBytes, flags.index};
}

constexpr PartialResult partial_random_bytes() { return {PartialResult::Kind::kRandomBytes}; }

constexpr PartialResult partial_splice(Arg count, Arg flags = {kNoArgument}) {
  return {PartialResult::Kind::kSpliced, flags.index, count.index};
}

constexpr PartialResult partial_messages(Arg flags) {
  return {PartialResult::Kind::kMessages, flags.index};
}

// Selectors.

constexpr Selector by_int(Arg request, std::uint32_t mask = ~0U) {
  return {Selects::kMaskedInt, request.index, mask};
}

constexpr Selector by_two_ints(Arg first) { return {Selects::kTwoInts, first.index}; }

constexpr Selector by_long(Arg request) { return {Selects::kLong, request.index}; }

}  // namespace drec::rows
