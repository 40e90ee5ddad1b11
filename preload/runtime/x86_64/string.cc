// The two functions that the compiler expects of any environment.
#include <cstddef>
#include <cstdint>

namespace {

// Below this size, `rep` takes longer to start than a loop to finish.
constexpr std::size_t kLongCopy = 256;

void copy_word(std::uint8_t* to, const std::uint8_t* from) {
  std::uint64_t word = 0;
  __builtin_memcpy(&word, from, sizeof word);
  __builtin_memcpy(to, &word, sizeof word);
}

}  // namespace

extern "C" [[gnu::used]] void* memcpy(void* destination, const void* source, std::size_t size) {
  auto* to = static_cast<std::uint8_t*>(destination);
  const auto* from = static_cast<const std::uint8_t*>(source);
  if (size < 8) {
    for (std::size_t i = 0; i < size; ++i) to[i] = from[i];
    return destination;
  }
  copy_word(to + size - 8, from + size - 8);
  if (size < kLongCopy) {
    for (std::size_t i = 0; i + 8 < size; i += 8) copy_word(to + i, from + i);
  } else {
    std::size_t words = size / 8;
    asm volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
  }
  return destination;
}

extern "C" [[gnu::used]] void* memset(void* destination, int value, std::size_t size) {
  void* to = destination;
  asm volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(value) : "memory");
  return destination;
}
