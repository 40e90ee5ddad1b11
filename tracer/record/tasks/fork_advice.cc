#include "tracer/record/tasks/fork_advice.h"

#include <cinttypes>
#include <cstdio>
#include <sstream>

#include "base/error.h"
#include "base/process_maps.h"

namespace drec {

Result<> follow_fork_advice(LiveTid parent, AddressSpace& child) {
  std::istringstream details{DREC_TRY(read_whole_file(proc_path(parent, "smaps")))};
  Range mapping;
  for (std::string line; std::getline(details, line);) {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64, &start, &end) == 2) {
      mapping = Range::between(GuestAddress{start}, GuestAddress{end});
    }
    if (!line.starts_with("VmFlags:")) continue;
    if (line.find(" dc") != std::string::npos) {
      child.log(item::UnmapMemory{mapping});
    } else if (line.find(" wf") != std::string::npos) {
      child.log(item::DiscardMemory{mapping});
    }
  }
  return {};
}

}  // namespace drec
