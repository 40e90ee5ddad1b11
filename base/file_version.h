// Telling without reading a file that it still holds the same bytes.
#pragma once

#include <sys/stat.h>

#include <array>
#include <cstdint>

namespace drec {

// Device, inode, size, and the two times. Stores through a shared mapping need not alter it.
using FileVersion = std::array<std::uint64_t, 7>;

FileVersion version_of(const struct stat& status);

// Whether any change from now on is sure to alter the file's version.
bool has_settled(const struct stat& status);

}  // namespace drec
