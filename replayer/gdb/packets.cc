#include "replayer/gdb/packets.h"

#include <charconv>
#include <cstdint>
#include <utility>

namespace drec::gdb {
namespace {

constexpr char kInterruptByte = 3;
constexpr char kEscapeByte = '}';
constexpr char kEscapedBit = 0x20;

std::uint8_t checksum_of(std::string_view payload) {
  std::uint8_t sum = 0;
  for (const std::uint8_t byte : bytes_in(payload)) sum += byte;
  return sum;
}

}  // namespace

std::optional<Input> PacketParser::take(char byte) {
  // A sender that has given up on a packet starts the next, and expects no answer to the first.
  if (byte == '$') {
    *this = {};
    place_ = Place::kPayload;
    return std::nullopt;
  }
  switch (place_) {
    case Place::kBetween:
      if (byte == kInterruptByte) return Input{Input::Kind::kInterrupt};
      if (byte == '-') return Input{Input::Kind::kRepeat};
      break;
    case Place::kPayload:
      if (byte == '#') {
        place_ = Place::kChecksum;
      } else if (payload_.size() < kMaxPayload) {
        payload_ += byte;
      } else {
        oversized_ = true;
      }
      break;
    case Place::kChecksum:
      checksum_ += byte;
      if (checksum_.size() == 2) return std::exchange(*this, {}).finish();
      break;
  }
  return std::nullopt;
}

Input PacketParser::finish() {
  if (oversized_) return {Input::Kind::kOversized};
  const std::string expected(1, static_cast<char>(checksum_of(payload_)));
  if (from_hex(checksum_) != expected) return {Input::Kind::kCorrupt};
  return {Input::Kind::kPacket, std::move(payload_)};
}

std::string frame(std::string_view payload) {
  std::string packet{'$'};
  return packet.append(payload).append(1, '#').append(to_hex(bytes_of(checksum_of(payload))));
}

std::string escape(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for (const char byte : bytes) {
    // To gdb, a star repeats the byte before it.
    const bool is_special = byte == '$' || byte == '#' || byte == '*' || byte == kEscapeByte;
    if (is_special) text += kEscapeByte;
    text += is_special ? static_cast<char>(byte ^ kEscapedBit) : byte;
  }
  return text;
}

std::optional<std::string> unescape(std::string_view text) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_escaped = text[i] == kEscapeByte;
    if (is_escaped && ++i == text.size()) return std::nullopt;
    bytes += is_escaped ? static_cast<char>(text[i] ^ kEscapedBit) : text[i];
  }
  return bytes;
}

std::string to_hex(ByteView bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string digits;
  digits.reserve(2 * bytes.size());
  for (const std::uint8_t byte : bytes) {
    digits += kDigits[byte >> 4];
    digits += kDigits[byte & 0xf];
  }
  return digits;
}

std::optional<std::string> from_hex(std::string_view digits) {
  if (digits.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (; !digits.empty(); digits.remove_prefix(2)) {
    std::uint8_t byte = 0;
    const char* end = digits.data() + 2;
    if (std::from_chars(digits.data(), end, byte, 16).ptr != end) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace drec::gdb
