// The kernel's view of an address space.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/ids.h"
#include "drec/result.h"

namespace drec {

struct MapsEntry {
  Range range;
  int protection = 0;  // PROT_*
  bool shared = false;
  std::uint64_t offset = 0;
  std::uint64_t device = 0;
  std::uint64_t inode = 0;  // 0 for private anonymous memory.
  std::string name;
};

// "/proc/<task>/<entry>"
std::string proc_path(LiveTid task, std::string_view entry);

// In order of address.
Result<std::vector<MapsEntry>> read_maps(LiveTid task);

// From the vector that the kernel gave the program at its start. 0 if that has no such AT_ type.
Result<std::uint64_t> read_auxiliary_value(LiveTid task, std::uint64_t type);

}  // namespace drec
