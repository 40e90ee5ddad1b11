#include "base/mapping.h"

#include <sys/mman.h>

#include "base/error.h"

namespace drec {

Result<Mapping> Mapping::share(const Descriptor& file, std::size_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) return system_failure("map shared memory");
  return Mapping{{static_cast<std::uint8_t*>(start), size}};
}

Mapping::~Mapping() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

}  // namespace drec
