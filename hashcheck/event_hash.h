// The hash of one event, and the chain over all events of a stream. Both are part of the log
// format. Compiles freestanding.
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <cstddef>
#include <cstdint>

#include "base/ids.h"
#include "hashcheck/x86_64/call_registers.h"

namespace drec {

enum class HashedEvent : std::uint8_t { kCall, kInstruction, kSignal };

class EventHash {
 public:
  // Beyond this size XXH3 changes to a method made for vector registers, which the runtime may not
  // use. Without them, that is less than half as fast.
  static constexpr std::size_t kBlockSize = 128;

  EventHash() = default;
  EventHash(HashedEvent kind, const CallRegisters& registers)
      : value_(mix(raw(kind), XXH3_64bits(&registers, sizeof registers))) {}

  void add_word(std::uint64_t word) { value_ = mix(value_, word); }

  // A buffer may be added in parts, if all but the last are whole blocks.
  void add_bytes(const std::uint8_t* bytes, std::size_t size) {
    const std::size_t rest = size % kBlockSize;
    if (size > rest) value_ = mix_blocks(value_, bytes, bytes + (size - rest));
    if (rest > 0) add_word(XXH3_64bits(bytes + (size - rest), rest));
  }

  // What each record keeps. It leaves earlier events out, so that equal events compress away.
  std::uint16_t check() const { return static_cast<std::uint16_t>(value_); }

  // A position is no event, but the next event's chain covers its digest.
  static std::uint64_t extend_by_position(std::uint64_t chain, std::uint64_t digest_low) {
    return mix(chain, digest_low);
  }

  // A stream's chain starts at 0.
  std::uint64_t extend(std::uint64_t chain) const { return mix(chain, value_); }

 private:
  // One to one in each argument: a single difference can never cancel out.
  static std::uint64_t mix(std::uint64_t state, std::uint64_t word) {
    const std::uint64_t product = (std::rotl(state, 27) ^ word) * 0x9e3779b97f4a7c15;
    return product ^ (product >> 32);
  }

  [[gnu::noinline, gnu::flatten]] static std::uint64_t mix_blocks(std::uint64_t state,
                                                                  const std::uint8_t* block,
                                                                  const std::uint8_t* end) {
    for (; block != end; block += kBlockSize) state = mix(state, XXH3_64bits(block, kBlockSize));
    return state;
  }

  std::uint64_t value_ = 0;
};

}  // namespace drec
