// Optional features of the kernel and the CPU. Each has a fallback, which the variable
// DREC_DISABLE forces: it holds a comma-separated list of the names below.
#pragma once

namespace drec {

enum class KernelFeature {
  kCpuidFaulting,    // "cpuid-faulting"
  kDebugRegisters,   // "debug-registers"
  kOwnTraps,         // "own-traps"
  kPagemapScan,      // "pagemap-scan"
  kSyscallDispatch,  // "syscall-dispatch"
  kWriteTracking,    // "write-tracking"
};

// Whether drec may try the feature. The system may still lack it.
bool may_use(KernelFeature feature);

}  // namespace drec
