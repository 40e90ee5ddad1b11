// All that drec knows of one system call, or of one request of it. Compiles freestanding.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "syscalls/handling.h"
#include "syscalls/interruption.h"
#include "syscalls/operand.h"

namespace drec {

// Whether a call waits for another task or for time to pass. Waiting for a disk does not count.
enum class Blocks : std::uint8_t {
  kNever,
  kRarely,         // Only on an unusual file, such as a FIFO. It writes no memory.
  kUntilReadable,  // The descriptor args[0].
  kUntilWritable,  // Likewise.
  kMaybe,
  kAlways,
};

namespace rows {

// What a row is for: a call, or one request of a call.
struct Key {
  constexpr Key(std::uint32_t call_number = 0) : number(call_number) {}
  constexpr Key(std::uint32_t call_number, std::uint64_t request_value)
      : request(request_value), number(call_number), is_request(true) {}
  constexpr bool operator==(const Key&) const = default;

  std::uint64_t request = 0;
  std::uint32_t number;
  bool is_request = false;
};

// Which bits of a call's arguments name its request.
enum class Selects : std::uint8_t {
  kNothing,
  kMaskedInt,  // Those of `mask`.
  kTwoInts,    // The argument in the upper half, and the next one in the lower.
  kLong,
};

struct Selector {
  Selects selects = Selects::kNothing;
  std::uint8_t argument = 0;
  std::uint32_t mask = 0;
};

// The commonest forms of what a successful call writes, for which the interpreter has short cuts.
enum class Output : std::uint8_t { kNothing, kOneStruct, kResultBytes, kOther };

constexpr Output output_of(const Operand& operand) {
  const Extent& extent = operand.extent;
  if (operand.shape != Shape::kBuffer || operand.pointer_offset != kDirect ||
      operand.written != When::kSuccess) {
    return Output::kOther;
  }
  if (extent.capacity == Capacity::kFixed) return Output::kOneStruct;
  const bool is_bytes =
      extent.header == 0 && extent.item_size == 1 && extent.scale == Scale::kItems;
  return is_bytes && extent.width == Width::kLong && extent.filled == Filled::kResult
             ? Output::kResultBytes
             : Output::kOther;
}

// One letter of a row's signature.
enum class ArgumentType : char {
  kInt = 'i',
  kUnsigned = 'u',
  kLong = 'l',
  kSize = 'z',
  kFlags = 'x',    // 32 bits, shown in hex.
  kMode = 'o',     // Shown in octal.
  kFolder = 'a',   // A descriptor, or AT_FDCWD.
  kPointer = 'p',  // Or any other 64 bits that are best shown in hex.
  kString = 's',   // Points to text or bytes that are worth quoting.
};

}  // namespace rows

// It holds no pointer, so the runtime's copy of the table needs no relocation.
struct Row {
  constexpr Row() = default;
  constexpr Row(rows::Key row_key, const char* letters, Blocks row_blocks,
                std::initializer_list<rows::Operand> row_operands = {},
                Handling row_handling = Handling::kPlain)
      : key(row_key), handling(row_handling), blocks(row_blocks) {
    for (; *letters != '\0'; ++letters) signature[argument_count++] = rows::ArgumentType{*letters};
    for (rows::Operand operand : row_operands) {
      if (operand.extent.capacity == rows::Capacity::kArgument) {
        operand.extent.width = width_of(signature[operand.extent.argument]);
      }
      has_inputs |= operand.is_input || operand.extent.capacity == rows::Capacity::kField;
      if (operand.written != rows::When::kNever) {
        output = output == rows::Output::kNothing ? output_of(operand) : rows::Output::kOther;
        output_operand = operand_count;
      }
      operands[operand_count++] = operand;
    }
  }

  // The same row, for only those requests that have none of their own.
  constexpr Row unless_listed(rows::Selector request) const {
    Row row = *this;
    row.selector = request;
    return row;
  }

  constexpr Row with(rows::Timeout row_timeout) const {
    Row row = *this;
    row.timeout = row_timeout;
    return row;
  }

  constexpr Row with(rows::TemporaryMask row_mask) const {
    Row row = *this;
    row.mask = row_mask;
    return row;
  }

  constexpr Row with(rows::PartialResult row_partial) const {
    Row row = *this;
    row.partial = row_partial;
    return row;
  }

  rows::Key key;
  rows::Selector selector;
  Handling handling = Handling::kPlain;
  Blocks blocks = Blocks::kNever;
  std::uint8_t argument_count = 0;
  std::uint8_t operand_count = 0;
  std::uint8_t refusal = 0;  // The errno of Handling::kRefused.
  bool quiet = false;        // Programs probe for this and fall back: a refusal is not news.
  bool has_inputs = false;
  rows::Output output = rows::Output::kNothing;
  std::uint8_t output_operand = 0;
  rows::Timeout timeout;
  rows::TemporaryMask mask;
  rows::PartialResult partial;
  std::array<rows::ArgumentType, 6> signature{};
  std::array<rows::Operand, 6> operands{};

 private:
  static constexpr rows::Width width_of(rows::ArgumentType type) {
    if (type == rows::ArgumentType::kInt) return rows::Width::kInt;
    return type == rows::ArgumentType::kUnsigned ? rows::Width::kUnsigned : rows::Width::kLong;
  }
};

}  // namespace drec
