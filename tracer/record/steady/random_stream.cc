#include "tracer/record/steady/random_stream.h"

namespace drec {
namespace {

// SplitMix64, which can start anywhere in its sequence.
std::uint64_t word_at(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t word = seed + (index + 1) * 0x9e3779b97f4a7c15;
  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
  word = (word ^ word >> 27) * 0x94d049bb133111eb;
  return word ^ word >> 31;
}

}  // namespace

Bytes RandomStream::take(std::size_t count) {
  Bytes bytes(count);
  for (std::uint8_t& byte : bytes) {
    byte = static_cast<std::uint8_t>(word_at(seed_, taken_ / 8) >> taken_ % 8 * 8);
    ++taken_;
  }
  return bytes;
}

RandomStream RandomStream::for_next_child() {
  RandomStream child;
  child.seed_ = word_at(~seed_, children_++);
  return child;
}

}  // namespace drec
