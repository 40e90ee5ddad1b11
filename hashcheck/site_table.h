// How an instrumented file lists its sites. Files outlive the drec that built them, so a change
// needs a section of another name.
//
// For each part of a function the section holds:
//   its address, in 8 bytes; its identity, in 4; its TallyRegister, in 1;
//   and as ULEB128 its size, the number of its sites, and each site's distance from the one before.
// A site's first instruction has at least 5 bytes.
#pragma once

#include <cstdint>

namespace drec {

inline constexpr char kSiteTableSection[] = ".drec.sites";

// Lower values name a vector register.
enum class TallyRegister : std::uint8_t { kScratch = 16, kNone };

}  // namespace drec
