// The container: a preamble, then chunks whose checksums form a chain.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "base/bytes.h"
#include "drec/result.h"

namespace drec::logformat {

static_assert(std::endian::native == std::endian::little, "these structs are the file's bytes");

inline constexpr std::uint32_t kFormatVersion = 1;

// The limits of the format.
inline constexpr std::size_t kMaxPayload = std::size_t{16} << 20;  // Stored, and decompressed.
inline constexpr std::size_t kMaxChunks = std::size_t{1} << 24;
inline constexpr std::uint32_t kMaxSubjects = 1U << 22;  // Streams, and contents.
inline constexpr std::size_t kMaxProcesses = std::size_t{1} << 22;
inline constexpr std::size_t kMaxItemsPerChunk = 16384;
// Of a chunk's message, and of what its items hold once it is decoded.
inline constexpr std::size_t kMaxItemBytesPerChunk = std::size_t{4} << 20;
inline constexpr std::size_t kMaxDictionarySize = std::size_t{1} << 20;
inline constexpr std::size_t kMaxWarnings = 1000;
inline constexpr std::size_t kMaxWarningSize = 4096;

struct Preamble {
  std::array<char, 12> magic{'\x89', 'd', 'r', 'e', 'c', ' ', 'l', 'o', 'g', '\r', '\n', '\x1a'};
  std::uint32_t version = kFormatVersion;
};
static_assert(sizeof(Preamble) == 16);

enum class ChunkKind : std::uint8_t {
  kHeader = 1,
  kItems,    // subject: the stream; number: how many events
  kPiece,    // subject: the content; number: the offset in it
  kContent,  // subject: the content, all of whose pieces came before
  kWarning,
  kEnding,
  kIndex,
  kTrailer,  // number: the offset of the first kIndex
  kDictionary,
};

enum class Codec : std::uint8_t {
  kNone,
  kZstd,
  kZstdWithDictionary,  // For kItems: with the last kDictionary before it.
};

// A batch holds consecutive appends, in one chunk for each stream. All but the last have this flag,
// because part of a batch could hold an event without its consequences in other streams.
inline constexpr std::uint16_t kBatchContinues = 1;

struct ChunkHead {
  ChunkKind kind{};
  Codec codec = Codec::kNone;
  std::uint16_t flags = 0;
  std::uint32_t subject = 0;
  std::uint64_t number = 0;
  std::uint32_t stored_size = 0;
  std::uint32_t plain_size = 0;
  std::uint64_t payload_check = 0;
  std::uint64_t link = 0;  // Covers the fields above and the previous link.

  bool operator==(const ChunkHead&) const = default;
};
static_assert(sizeof(ChunkHead) == 40 && std::has_unique_object_representations_v<ChunkHead>);

// What follows a head.
struct Payload {
  Codec codec = Codec::kNone;
  ByteView stored{};
  std::size_t plain_size = 0;

  static Payload uncompressed(ByteView bytes) { return {Codec::kNone, bytes, bytes.size()}; }
};

struct Hash128 {
  std::uint64_t low = 0, high = 0;

  Hash128 operator+(Hash128 other) const { return {low + other.low, high + other.high}; }
  auto operator<=>(const Hash128&) const = default;
};

std::uint64_t checksum(ByteView bytes, std::uint64_t seed = 0);
Hash128 wide_checksum(ByteView bytes, std::uint64_t seed);

// What stands in for the previous link at the first chunk.
std::uint64_t first_link();
std::uint64_t link_of(const ChunkHead& head, std::uint64_t previous_link);

// For what has a good checksum and still cannot be used.
Error invalid_log(std::string_view what);
Error needs_newer_drec(std::string_view what);
Error past_limit(std::uint64_t limit, std::string_view of_what);

}  // namespace drec::logformat
