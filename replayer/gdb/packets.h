// The framing of gdb's remote protocol: "$payload#checksum", and the single bytes between packets.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace drec::gdb {

// The longest payload that is taken, or sent.
inline constexpr std::size_t kMaxPayload = 256 << 10;
// The bytes that one reply carries at most, however they are encoded.
inline constexpr std::size_t kMaxTransfer = kMaxPayload / 2 - 16;

struct Input {
  enum class Kind {
    kPacket,
    kCorrupt,    // A packet with a wrong checksum.
    kOversized,  // A packet of more than kMaxPayload.
    kRepeat,     // The last reply did not arrive.
    kInterrupt,  // Ctrl-C.
  };
  Kind kind = Kind::kPacket;
  std::string payload{};

  bool operator==(const Input&) const = default;
};

// Takes any bytes, and never holds more than one payload.
class PacketParser {
 public:
  // What this byte completes.
  std::optional<Input> take(char byte);

 private:
  enum class Place { kBetween, kPayload, kChecksum };

  Input finish();

  Place place_ = Place::kBetween;
  std::string payload_;
  std::string checksum_;
  bool oversized_ = false;
};

// `payload` holds none of the bytes that escape() removes.
std::string frame(std::string_view payload);

// Binary data within a payload.
std::string escape(std::string_view bytes);
std::optional<std::string> unescape(std::string_view text);

std::string to_hex(ByteView bytes);
inline std::string to_hex(std::string_view text) { return to_hex(bytes_in(text)); }
std::optional<std::string> from_hex(std::string_view digits);

}  // namespace drec::gdb
