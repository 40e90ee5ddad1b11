// Which events are deeds: those that a program does alike whenever it is given the same.
#pragma once

#include <cstdint>
#include <optional>

#include "workflows/conduct/strands.h"

namespace drec {

// Names the kind of call, signal or exit. Nothing for a consequence, and for an event whose coming
// depends on the address layout or on timing alone. Released hashes depend on this.
std::optional<std::uint32_t> deed_of(const StrandItem& item);

inline constexpr std::uint32_t kFirstSignalDeed = 0xffff'0000;
inline constexpr std::uint32_t kExitDeed = 0xffff'ffff;

}  // namespace drec
