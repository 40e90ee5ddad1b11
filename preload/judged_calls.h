// The calls that a guest's own seccomp filter may deny. Compiles freestanding.
#pragma once

#include <array>
#include <cstdint>

namespace drec {

// All zeros for a task without a filter.
class JudgedCalls {
 public:
  // The last one stands for all higher numbers too.
  static constexpr std::uint32_t kLast = 511;

  bool contains(std::uint32_t number) const {
    number = number < kLast ? number : kLast;
    return (words_[number / 64] >> number % 64 & 1) != 0;
  }

  void add(std::uint32_t number) { words_[number / 64] |= std::uint64_t{1} << number % 64; }

 private:
  std::array<std::uint64_t, (kLast + 1) / 64> words_{};
};

}  // namespace drec
