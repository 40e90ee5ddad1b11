// The record of one system call, as both paths write it and both read it. Compiles freestanding.
//
//   record := number  form  argument*  input*  0  check  result  write*  0
//   input  := tag [address] size [bytes, for kText and the slots]
//   write  := tag [address] size bytes
//
// `form`, `tag` and 0 are one byte, `check` is two, `result` is a zigzag varint and every other
// number a varint (LEB128). A record names the ranges that it hashed, so a replay needs no table,
// and a log outlives changes to the table.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/address.h"
#include "base/hash_slots.h"
#include "base/ids.h"
#include "syscalls/call.h"

namespace drec {

enum class PieceKind : std::uint8_t {
  kEnd,     // Closes the inputs, or the writes.
  kInput,   // Handed to the kernel: hashed, not stored.
  kText,    // A path or a name: hashed, and stored for people to read.
  kStdout,  // Hashed, not stored, and printed on replay.
  kStderr,
  kWrite,     // Written by the kernel: stored. The only kind that is no input.
  kPayload,   // Data for any other file: hashed, not stored.
  kPathSlot,  // A HashSlot of the calling thread: hashed, and stored.
  kEdgeSlot,
};

constexpr PieceKind piece_of(SlotKind kind) {
  return kind == SlotKind::kPath ? PieceKind::kPathSlot : PieceKind::kEdgeSlot;
}

constexpr bool is_slot(PieceKind kind) { return kind >= PieceKind::kPathSlot; }

constexpr bool is_stored(PieceKind kind) {
  return kind == PieceKind::kText || kind == PieceKind::kWrite || is_slot(kind);
}

constexpr bool is_output(PieceKind kind) {
  return kind == PieceKind::kStdout || kind == PieceKind::kStderr;
}

constexpr bool is_payload(PieceKind kind) { return is_output(kind) || kind == PieceKind::kPayload; }

struct Piece {
  PieceKind kind = PieceKind::kEnd;
  Range range;
  const std::uint8_t* bytes = nullptr;  // If its kind is stored.
};

struct RecordHead {
  Call call;  // Arguments past `argument_count` read as 0.
  std::uint8_t argument_count = 0;
  bool legacy = false;  // Made by `int 0x80`; `call` holds its 64-bit equivalent.

  constexpr bool describes(const Call& other) const {
    bool same = call.number == other.number;
    for (std::size_t i = 0; i < argument_count; ++i) same &= call.args[i] == other.args[i];
    return same;
  }
};

struct RecordOutcome {
  std::uint16_t check = 0;  // The low bits of the event's hash.
  std::int64_t result = 0;
};

namespace packed {

inline constexpr std::uint8_t kCountMask = 7;   // form: the number of arguments
inline constexpr std::uint8_t kLegacyBit = 8;   // form
inline constexpr std::uint8_t kBaseMask = 7;    // tag: the argument that holds the address...
inline constexpr std::uint8_t kOwnAddress = 7;  // ...or this, and the address follows
inline constexpr unsigned kKindShift = 3;       // tag: the PieceKind
inline constexpr std::size_t kMaxVarint = 10;
inline constexpr std::size_t kMaxHead = 1 + 7 * kMaxVarint;
inline constexpr std::size_t kMaxPieceHead = 1 + 2 * kMaxVarint;
inline constexpr std::size_t kMaxOutcome = 3 + kMaxVarint;

// Most long varints are pointers, and a loop over their seven bytes would be a quarter of the fast
// path. These move the 7-bit groups of up to 56 bits apart, and together again, all at once.
inline constexpr std::uint64_t kMoreBits = 0x8080'8080'8080'8080;

constexpr std::uint64_t spread(std::uint64_t bits) {
  bits = (bits & 0x0000'0000'0fff'ffff) | (bits << 4 & 0x0fff'ffff'0000'0000);
  bits = (bits & 0x0000'3fff'0000'3fff) | (bits << 2 & 0x3fff'0000'3fff'0000);
  return (bits & 0x007f'007f'007f'007f) | (bits << 1 & 0x7f00'7f00'7f00'7f00);
}

constexpr std::uint64_t gather(std::uint64_t bits) {
  bits = (bits & 0x007f'007f'007f'007f) | (bits & 0x7f00'7f00'7f00'7f00) >> 1;
  bits = (bits & 0x0000'3fff'0000'3fff) | (bits & 0x3fff'0000'3fff'0000) >> 2;
  return (bits & 0x0000'0000'0fff'ffff) | (bits & 0x0fff'ffff'0000'0000) >> 4;
}

// Each put_ function needs the room named above, and returns the end of what it wrote.

inline std::uint8_t* put_varint(std::uint8_t* out, std::uint64_t value) {
  if (value >> 42 != 0 && value >> 49 == 0) {
    const std::uint64_t seven_bytes = spread(value) | kMoreBits >> 16;
    __builtin_memcpy(out, &seven_bytes, sizeof seven_bytes);
    return out + 7;
  }
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<std::uint8_t>(value | 0x80);
  *out++ = static_cast<std::uint8_t>(value);
  return out;
}

inline std::uint8_t* put_head(std::uint8_t* out, const RecordHead& head) {
  out = put_varint(out, head.call.number);
  *out++ = static_cast<std::uint8_t>(head.argument_count | (head.legacy ? kLegacyBit : 0));
  for (std::size_t i = 0; i < head.argument_count; ++i) out = put_varint(out, head.call.args[i]);
  return out;
}

// The caller appends the bytes of a stored piece.
inline std::uint8_t* put_piece(std::uint8_t* out, const RecordHead& head, PieceKind kind,
                               Range range) {
  std::uint8_t base = 0;
  while (base < head.argument_count && head.call.args[base] != range.start.value()) ++base;
  if (base == head.argument_count) base = kOwnAddress;
  *out++ = static_cast<std::uint8_t>(raw(kind) << kKindShift | base);
  if (base == kOwnAddress) out = put_varint(out, range.start.value());
  return put_varint(out, range.size);
}

inline std::uint8_t* put_end(std::uint8_t* out) {
  *out++ = 0;
  return out;
}

// Closes the inputs.
inline std::uint8_t* put_outcome(std::uint8_t* out, RecordOutcome outcome) {
  out = put_end(out);
  *out++ = static_cast<std::uint8_t>(outcome.check);
  *out++ = static_cast<std::uint8_t>(outcome.check >> 8);
  const auto bits = static_cast<std::uint64_t>(outcome.result);
  return put_varint(out, outcome.result < 0 ? ~(bits << 1) : bits << 1);
}

}  // namespace packed

// Reads records front to back: head(), input() until kEnd, outcome(), write() until kEnd.
// It never leaves its bytes. Once they prove malformed it yields zeros and kEnd.
class RecordReader {
 public:
  RecordReader(const std::uint8_t* begin, const std::uint8_t* end) : next_(begin), end_(end) {}

  bool malformed() const { return malformed_; }
  const std::uint8_t* position() const { return next_; }

  const RecordHead& head() {
    head_.call.number = static_cast<std::uint32_t>(varint());
    const std::uint8_t form = byte();
    head_.legacy = (form & packed::kLegacyBit) != 0;
    head_.argument_count = form & packed::kCountMask;
    if (head_.argument_count > head_.call.args.size() || form >= 2 * packed::kLegacyBit) {
      head_.argument_count = 0;
      reject();
    }
    for (std::size_t i = 0; i < head_.call.args.size(); ++i) {
      head_.call.args[i] = i < head_.argument_count ? varint() : 0;
    }
    return head_;
  }

  Piece input() { return piece(false); }

  RecordOutcome outcome() {
    const std::uint8_t low = byte();
    const auto check = static_cast<std::uint16_t>(low | byte() << 8);
    const std::uint64_t zigzag = varint();
    return {check, static_cast<std::int64_t>((zigzag & 1) != 0 ? ~(zigzag >> 1) : zigzag >> 1)};
  }

  Piece write() { return piece(true); }

 private:
  Piece reject() {
    malformed_ = true;
    next_ = end_;
    return {};
  }

  std::uint8_t byte() {
    if (next_ != end_) [[likely]] {
      return *next_++;
    }
    reject();
    return 0;
  }

  std::uint64_t varint() {
    if (std::uint64_t word = 0; end_ - next_ >= 8) [[likely]] {
      if (*next_ < 0x80) return *next_++;
      __builtin_memcpy(&word, next_, sizeof word);
      if ((word << 8 & packed::kMoreBits) == (packed::kMoreBits >> 16) << 8) {
        next_ += 7;
        return packed::gather(word << 8 >> 8);
      }
    }
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t part = byte();
      value |= (part & 0x7f) << shift;
      if (part < 0x80) return value;
    }
    reject();
    return 0;
  }

  Piece piece(bool is_write) {
    const std::uint8_t tag = byte();
    if (tag == 0) return {};
    const auto kind = static_cast<PieceKind>(tag >> packed::kKindShift);
    const std::uint8_t base = tag & packed::kBaseMask;
    if (kind == PieceKind::kEnd || kind > PieceKind::kEdgeSlot) return reject();
    if ((kind == PieceKind::kWrite) != is_write) return reject();
    if (base != packed::kOwnAddress && base >= head_.argument_count) return reject();
    const GuestAddress start{base == packed::kOwnAddress ? varint() : head_.call.args[base]};
    Piece found{kind, {start, varint()}};
    if (malformed_) return {};
    if (is_slot(kind) && found.range.size != sizeof(HashSlot)) return reject();
    if (is_stored(kind)) {
      if (found.range.size > static_cast<std::uint64_t>(end_ - next_)) return reject();
      found.bytes = next_;
      next_ += found.range.size;
    }
    return found;
  }

  const std::uint8_t* next_;
  const std::uint8_t* end_;
  RecordHead head_;
  bool malformed_ = false;
};

}  // namespace drec
