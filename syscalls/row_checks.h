// What the interpreter assumes of every row. The table checks it at compile time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "syscalls/row.h"

namespace drec::rows {

// Whether the row has this argument, with one of these letters in its signature.
constexpr bool has_argument(const Row& row, std::size_t index, const char* letters) {
  if (index >= row.argument_count) return false;
  for (; *letters != '\0'; ++letters) {
    if (row.signature[index] == ArgumentType{*letters}) return true;
  }
  return false;
}

constexpr bool is_sound(const Row& row, const Operand& operand) {
  const Extent& extent = operand.extent;
  if (!has_argument(row, operand.argument, operand.shape == Shape::kText ? "s" : "ps")) {
    return false;
  }
  if (extent.capacity == Capacity::kArgument && !has_argument(row, extent.argument, "iuz")) {
    return false;
  }
  if (extent.capacity == Capacity::kField && !has_argument(row, extent.argument, "p")) return false;
  if (extent.filled == Filled::kField && extent.capacity != Capacity::kField) return false;
  // A count that only the call's end reveals cannot measure an input.
  if (extent.filled != Filled::kWhole && operand.is_input) return false;
  return !operand.is_payload || operand.shape != Shape::kBuffer || extent.width == Width::kLong;
}

constexpr bool has_sound_interruption(const Row& row) {
  const auto fits = [&](std::uint8_t index, const char* letters) {
    return index == kNoArgument || has_argument(row, index, letters);
  };
  return fits(row.timeout.argument, row.timeout.kind == Timeout::Kind::kMilliseconds ? "i" : "p") &&
         fits(row.mask.argument, "p") && fits(row.partial.flags_argument, "x") &&
         fits(row.partial.count_argument, "z");
}

constexpr bool is_sound(const Row& row) {
  if (!has_sound_interruption(row)) return false;
  for (std::size_t i = 0; i < row.argument_count; ++i) {
    if (!has_argument(row, i, "iulzxoaps")) return false;
  }
  int capacities_in_fields = 0;
  for (std::size_t i = 0; i < row.operand_count; ++i) {
    const Operand& operand = row.operands[i];
    if (!is_sound(row, operand) || (operand.is_payload && i != 0)) return false;
    if (operand.extent.capacity == Capacity::kField) ++capacities_in_fields;
  }
  const bool must_send = row.handling == Handling::kWrite || row.handling == Handling::kWriteAt;
  if (must_send && !row.operands[0].is_payload) return false;
  // Capacities has room for one.
  return capacities_in_fields <= 1 && (row.handling == Handling::kRefused) == (row.refusal != 0);
}

// A log keeps only the arguments that a row counts, and must lead to the same row again.
constexpr bool counts_request(const Row& row, const Selector& selector) {
  return row.argument_count > selector.argument + (selector.selects == Selects::kTwoInts ? 1 : 0);
}

}  // namespace drec::rows
