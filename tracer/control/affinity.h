// Which cores a task runs on.
#pragma once

#include <sched.h>

#include <cstdint>
#include <optional>

#include "base/ids.h"

namespace drec {

// Where the system refuses, the task stays as it is.
void set_affinity(LiveTid task, const cpu_set_t& cores);

cpu_set_t only_core(std::uint32_t core);

// `wanted` if it is allowed, and otherwise the first that is.
std::uint32_t choose_core(const cpu_set_t& allowed, std::optional<std::uint32_t> wanted);

std::optional<std::uint32_t> last_core_of(LiveTid task);

}  // namespace drec
