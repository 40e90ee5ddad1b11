// A filter outlives exec and the gate does not, so the two calls that map the runtime anew cannot
// come from there. They carry this in the upper half of their fifth argument, which the kernel
// ignores, and the filter lets them through.
#pragma once

#include <cstdint>

namespace drec {

inline constexpr std::uint32_t kBootstrapPass = 0xd7ec'9a55;

}  // namespace drec
