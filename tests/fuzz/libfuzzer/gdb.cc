#include "tests/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  drec::fuzz::try_gdb({bytes, size});
  return 0;
}
