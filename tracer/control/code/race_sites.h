// The instructions at which it can matter that another thread, or a handler, runs first.
#pragma once

#include <cstdint>
#include <vector>

#include "tracer/control/code/code_map.h"

namespace drec {

struct RaceSite {
  enum class Kind : std::uint8_t {
    kCall,
    kLoad,
    kStore,
    kUpdate,  // A load and a store, between which another core can come.
    kAtomic,
  };

  std::uint64_t offset = 0;
  Kind kind = Kind::kCall;
  std::uint8_t access_size = 0;
};

// Accesses to the function's own frame, and to the thread's own variables, are left out. Empty
// unless the whole function decodes.
std::vector<RaceSite> find_race_sites(FileReader& file, const Stretch& function);

}  // namespace drec
