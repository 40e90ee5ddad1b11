// Addresses that the tests choose, and of which they know every page.
#pragma once

#include <cstdint>

#include "base/address.h"

namespace drec::test {

inline constexpr std::uint64_t kTiB = std::uint64_t{1} << 40;
// Nothing else lies here, and a position-independent program has all its own memory above it.
inline constexpr Range kArena{GuestAddress{16 * kTiB}, 4 * kTiB};

}  // namespace drec::test
