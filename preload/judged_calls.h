// The calls that a guest's own seccomp filter may deny, or that drec may perturb. Compiles
// freestanding.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace drec {

class JudgedCalls {
 public:
  // The last one stands for all higher numbers too.
  static constexpr std::uint32_t kLast = 511;

  bool contains(std::uint32_t number) const {
    number = number < kLast ? number : kLast;
    return (words_[number / 64] >> number % 64 & 1) != 0;
  }

  void add(std::uint32_t number) { words_[number / 64] |= std::uint64_t{1} << number % 64; }
  void add(const JudgedCalls& others) {
    for (std::size_t word = 0; word < words_.size(); ++word) words_[word] |= others.words_[word];
  }

 private:
  std::array<std::uint64_t, (kLast + 1) / 64> words_{};
};

}  // namespace drec
