#include "tracer/record/chaos/layout.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/dice.h"
#include "base/error.h"
#include "tracer/control/injector.h"

namespace drec {
namespace {

constexpr std::uint64_t kMostPagesBeforeHeap = 1 << 13;  // As in the kernel's own layout.
constexpr std::uint64_t kMostPagesAboveMappings = 1 << 18;

Result<> move_heap(Injector& injector, AddressSpace& space, std::uint64_t pages) {
  const Range gap{space.program_break.page_aligned_up(), pages * kPageSize};
  const auto moved = static_cast<std::uint64_t>(DREC_TRY(injector.attempt(SYS_brk, gap.end())));
  if (moved != gap.end().value()) return {};
  DREC_TRY(injector.require("move the heap", SYS_munmap, gap.start, gap.size));
  space.program_break = gap.end();
  return {};
}

// The kernel hands addresses out from the top, so later mappings lie below this one.
Result<> move_mappings(Injector& injector, AddressSpace& space, std::uint64_t pages) {
  rlimit limit{};
  if (prlimit(raw(injector.tid()), RLIMIT_AS, nullptr, &limit) != 0 ||
      limit.rlim_cur != RLIM_INFINITY) {
    return {};
  }
  const std::int64_t start =
      DREC_TRY(injector.attempt(SYS_mmap, 0, pages * kPageSize, PROT_NONE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  if (is_error(start)) return {};
  space.log(item::MapMemory{{GuestAddress{static_cast<std::uint64_t>(start)}, pages * kPageSize},
                            PROT_NONE});
  return {};
}

}  // namespace

Result<> vary_layout(StoppedGuest& guest, std::uint64_t seed) {
  Dice dice{seed};
  Injector injector{guest.stopped};
  DREC_TRY(move_heap(injector, guest.space, 1 + dice.below(kMostPagesBeforeHeap)));
  return move_mappings(injector, guest.space, 1 + dice.below(kMostPagesAboveMappings));
}

}  // namespace drec
