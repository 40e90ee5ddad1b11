// Choices that follow from a seed, alike on every machine. Those of <random> vary by library.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

namespace drec {

// Each bit of the result depends on every bit of every word.
std::uint64_t mix(std::initializer_list<std::uint64_t> words);

// One that differs from call to call.
std::uint64_t fresh_seed();

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : seed_(seed) {}

  std::uint64_t next() { return mix({seed_, rolls_++}); }
  std::uint64_t below(std::uint64_t bound) { return next() % bound; }
  bool chance(double probability) {
    return static_cast<double>(next() >> 11) * 0x1p-53 < probability;
  }

  template <typename T>
  T one_of(std::initializer_list<T> values) {
    return std::span{values}[below(values.size())];
  }

 private:
  std::uint64_t seed_;
  std::uint64_t rolls_ = 0;
};

}  // namespace drec
