#include "base/kernel_features.h"

#include <fmt/core.h>

#include <cstdlib>
#include <string_view>

namespace drec {
namespace {

std::string_view name_of(KernelFeature feature) {
  switch (feature) {
    case KernelFeature::kCpuidFaulting:
      return "cpuid-faulting";
    case KernelFeature::kDebugRegisters:
      return "debug-registers";
    case KernelFeature::kOwnTraps:
      return "own-traps";
    case KernelFeature::kPagemapScan:
      return "pagemap-scan";
    case KernelFeature::kSyscallDispatch:
      return "syscall-dispatch";
    case KernelFeature::kWriteTracking:
      break;
  }
  return "write-tracking";
}

}  // namespace

bool may_use(KernelFeature feature) {
  const char* disabled = secure_getenv("DREC_DISABLE");
  if (disabled == nullptr) return true;
  return fmt::format(",{},", disabled).find(fmt::format(",{},", name_of(feature))) ==
         std::string::npos;
}

}  // namespace drec
