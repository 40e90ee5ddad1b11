// One mapping of a file, which need not be ELF.
#pragma once

#include <cstdint>
#include <string>

#include "base/address.h"
#include "base/descriptor.h"

namespace drec {

struct LoadedFile {
  Range range;
  std::uint64_t offset = 0;
  const Descriptor* file = nullptr;
  std::string path;  // Only shown, never opened.
  bool is_executable = false;
};

}  // namespace drec
