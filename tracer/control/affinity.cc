#include "tracer/control/affinity.h"

#include <cstdlib>

#include "base/descriptor.h"
#include "base/process_maps.h"

namespace drec {

void set_affinity(LiveTid task, const cpu_set_t& cores) {
  sched_setaffinity(raw(task), sizeof cores, &cores);
}

cpu_set_t only_core(std::uint32_t core) {
  cpu_set_t cores{};
  CPU_SET(core, &cores);
  return cores;
}

std::uint32_t choose_core(const cpu_set_t& allowed, std::optional<std::uint32_t> wanted) {
  if (wanted && CPU_ISSET(*wanted, &allowed)) return *wanted;
  std::uint32_t first = 0;
  while (first + 1 < CPU_SETSIZE && !CPU_ISSET(first, &allowed)) ++first;
  return first;
}

std::optional<std::uint32_t> last_core_of(LiveTid task) {
  // The process's own entry would add up all of its threads.
  const Result<std::string> status =
      read_whole_file(proc_path(task, "task/" + std::to_string(raw(task)) + "/stat"));
  if (!status) return std::nullopt;
  // It is field 39. Field 2, the name, may hold spaces, and ends at the last bracket.
  std::size_t space = status->rfind(')');
  for (int field = 2; field < 39 && space != std::string::npos; ++field) {
    space = status->find(' ', space + 1);
  }
  if (space == std::string::npos) return std::nullopt;
  return static_cast<std::uint32_t>(std::strtoul(status->c_str() + space, nullptr, 10));
}

}  // namespace drec
