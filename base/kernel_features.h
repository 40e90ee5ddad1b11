// Optional features of the kernel and the CPU. Each has a fallback, which the variable
// DREC_DISABLE forces: it holds a comma-separated list of their names.
#pragma once

#include <string_view>

#include "drec/result.h"

namespace drec {

// docs/machines.md describes them.
enum class KernelFeature {
  kCpuCheck,  // No feature, but turned off in the same way.
  kCpuidFaulting,
  kDebugRegisters,
  kOwnTraps,
  kPagemapScan,
  kProcessVm,
  kPtraceDispatch,
  kQuickScan,
  kShortSlices,
  kSyscallDispatch,
  kThreadPidfd,
  kWriteTracking,
};

std::string_view name_of(KernelFeature feature);

// Whether drec may try the feature. The system may still lack it.
bool may_use(KernelFeature feature);

// An error, if the variable holds any other name.
Result<> check_disabled_features();

}  // namespace drec
