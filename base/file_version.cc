#include "base/file_version.h"

#include <ctime>

namespace drec {

FileVersion version_of(const struct stat& status) {
  const auto word = [](auto value) { return static_cast<std::uint64_t>(value); };
  return {word(status.st_dev),         word(status.st_ino),          word(status.st_size),
          word(status.st_mtim.tv_sec), word(status.st_mtim.tv_nsec), word(status.st_ctim.tv_sec),
          word(status.st_ctim.tv_nsec)};
}

bool has_settled(const struct stat& status) {
  constexpr time_t kSecondsToSettle = 3;  // Timestamps are as coarse as two seconds.
  return status.st_ctim.tv_sec + kSecondsToSettle <= std::time(nullptr);
}

}  // namespace drec
