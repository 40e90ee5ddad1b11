#include "tests/fuzz/log_mutator.h"
#include "tests/fuzz/targets.h"

namespace {

// What does not fit becomes a log that is cut off.
std::size_t hand_over(drec::ByteView log, std::uint8_t* out, std::size_t most) {
  const std::size_t size = std::min(log.size(), most);
  std::ranges::copy(log.first(size), out);
  return size;
}

}  // namespace

extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* bytes, std::size_t size, std::size_t most);

int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  drec::fuzz::try_log({bytes, size});
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size, std::size_t most,
                                    unsigned seed) {
  return hand_over(drec::fuzz::mutate_log({bytes, size}, seed, LLVMFuzzerMutate), bytes, most);
}

std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* one, std::size_t one_size,
                                      const std::uint8_t* other, std::size_t other_size,
                                      std::uint8_t* out, std::size_t most, unsigned seed) {
  return hand_over(drec::fuzz::cross_logs({one, one_size}, {other, other_size}, seed), out, most);
}

}  // extern "C"
