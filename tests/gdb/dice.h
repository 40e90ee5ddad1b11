// Random input, the same in each run.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>

namespace drec::gdb {

class Dice {
 public:
  std::uint64_t word() {
    const std::size_t unused_bits = below(64);
    return engine_() >> unused_bits;
  }
  std::size_t below(std::size_t limit) { return engine_() % limit; }

  // Half of them mean something to the protocol.
  char byte() {
    constexpr std::string_view kMeaningful = "$#}*+-\3,:;.=Xp0123456789abcdef";
    return below(2) == 0 ? kMeaningful[below(kMeaningful.size())] : static_cast<char>(engine_());
  }

  std::string bytes(std::size_t limit) {
    std::string text(below(limit), '\0');
    std::ranges::generate(text, [this] { return byte(); });
    return text;
  }

  std::string damage(std::string text) {
    for (std::size_t edits = below(3); edits > 0; --edits) {
      const std::size_t start = below(text.size() + 1), count = below(3);
      text.replace(start, count, bytes(3));
    }
    return text;
  }

 private:
  std::mt19937_64 engine_{1};
};

}  // namespace drec::gdb
