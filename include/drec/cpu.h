// Which CPUs can replay a log: see docs/machines.md.
#pragma once

namespace drec {

/// The features that a guest is offered, all of which a replay needs. Later releases may add
/// levels.
enum class CpuLevel {
  kNative,  ///< Those of the CPU that records.
  kX86V2,   ///< x86-64-v2: up to SSE4.2.
  kX86V3,   ///< x86-64-v3: up to AVX2.
};

}  // namespace drec
