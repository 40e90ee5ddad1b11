// The changes to the memory map that need nothing of the supervisor before they run. The runtime
// makes such a call, and only then stops to have it logged: one stop in place of three. Compiles
// freestanding.
#pragma once

#include <sys/mman.h>

#include "base/address.h"
#include "syscalls/call.h"
#include "syscalls/handling.h"

namespace drec {

struct PlainMappings {
  bool are_allowed;
  // Private memory that drec has not touched, so that a mapping may replace it unseen. The loader
  // reserves room for a library, and then maps its segments over that.
  Range replaceable;

  constexpr bool include(Handling handling, const Call& call) const {
    if (handling != Handling::kMmap) return are_allowed && handling == Handling::kBrk;
    constexpr std::uint64_t kHarmless = MAP_ANONYMOUS | MAP_DENYWRITE | MAP_NORESERVE | MAP_STACK;
    const std::uint64_t flags = call.args[3] & ~kHarmless;
    if (flags == MAP_PRIVATE) return are_allowed;
    const GuestAddress start{call.args[0]};
    return are_allowed && flags == (MAP_PRIVATE | MAP_FIXED) && replaceable.contains(start) &&
           call.args[1] <= replaceable.end() - start;
  }

  // The loader works upwards, so the part above is worth keeping.
  constexpr void exclude(Range range) {
    if (!range.overlaps(replaceable)) return;
    replaceable = Range::between(range.end().page_aligned_up(), replaceable.end());
  }
};

}  // namespace drec
