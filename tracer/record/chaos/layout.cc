#include "tracer/record/chaos/layout.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/dice.h"
#include "base/error.h"
#include "tracer/control/injector.h"
#include "tracer/record/chaos/chaos_state.h"

namespace drec {
namespace {

constexpr std::uint64_t kMostPagesBeforeHeap = 1 << 13;  // As in the kernel's own layout.
constexpr std::uint64_t kMostPagesAboveMappings = 1 << 18;

// Code that keeps only the low bits of a pointer goes wrong where an object spans a multiple of a
// large power of two. Chance alone leads there once in many thousand runs.
constexpr double kShareAtBoundary = 0.25;

// The number of pages between a boundary and the first that the program gets.
std::uint64_t pick_distance(Dice& dice, unsigned most_bits) {
  return 1 + dice.below(std::uint64_t{1} << dice.below(most_bits + 1));
}

std::uint64_t pick_boundary_in_pages(Dice& dice) {
  return (std::uint64_t{1} << dice.one_of({24, 31, 32, 32})) / kPageSize;
}

// False if the kernel refuses.
Result<bool> move_heap_by(Injector& injector, AddressSpace& space, std::uint64_t pages) {
  const Range gap{space.program_break.page_aligned_up(), pages * kPageSize};
  const auto moved = static_cast<std::uint64_t>(DREC_TRY(injector.attempt(SYS_brk, gap.end())));
  if (moved != gap.end().value()) return false;
  DREC_TRY(injector.require("move the heap", SYS_munmap, gap.start, gap.size));
  space.program_break = gap.end();
  return true;
}

Result<> move_heap(Injector& injector, AddressSpace& space, Dice dice) {
  const std::uint64_t start = space.program_break.page_aligned_up().value();
  // A program that has a fixed address may count on a heap in the lowest gigabytes.
  if (dice.chance(kShareAtBoundary) && start > UINT32_MAX) {
    const std::uint64_t boundary = pick_boundary_in_pages(dice);
    const std::uint64_t pages = boundary - (start / kPageSize + pick_distance(dice, 8)) % boundary;
    if (DREC_TRY(move_heap_by(injector, space, pages))) return {};
  }
  DREC_TRY(move_heap_by(injector, space, 1 + dice.below(kMostPagesBeforeHeap)));
  return {};
}

// Empty if the kernel refuses.
Result<Range> reserve(Injector& injector, AddressSpace& space, std::uint64_t pages) {
  const std::int64_t start =
      DREC_TRY(injector.attempt(SYS_mmap, 0, pages * kPageSize, PROT_NONE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  if (is_error(start)) return Range{};
  const Range gap{GuestAddress{static_cast<std::uint64_t>(start)}, pages * kPageSize};
  space.log(item::MapMemory{gap, PROT_NONE});
  return gap;
}

Result<> release(Injector& injector, AddressSpace& space, Range gap) {
  DREC_TRY(injector.require("give back reserved addresses", SYS_munmap, gap.start, gap.size));
  space.log(item::UnmapMemory{gap});
  return {};
}

// The kernel hands addresses out from the top, so later mappings lie below the gap.
Result<Range> move_mappings(Injector& injector, AddressSpace& space, Dice dice) {
  rlimit limit{};
  if (prlimit(raw(injector.tid()), RLIMIT_AS, nullptr, &limit) != 0 ||
      limit.rlim_cur != RLIM_INFINITY) {
    return Range{};
  }
  std::uint64_t pages = 1 + dice.below(kMostPagesAboveMappings);
  if (dice.chance(kShareAtBoundary)) {
    const std::uint64_t boundary = pick_boundary_in_pages(dice);
    const Range probe = DREC_TRY(reserve(injector, space, boundary));
    if (probe.empty()) return probe;
    DREC_TRY(release(injector, space, probe));
    pages = 1 + (probe.end().value() / kPageSize - 1 - pick_distance(dice, 14)) % boundary;
  }
  return reserve(injector, space, pages);
}

bool limits_addresses(const Call& call) {
  if (call.number == SYS_mlockall) return true;
  if (call.number == SYS_setrlimit) return static_cast<int>(call.args[0]) == RLIMIT_AS;
  return call.number == SYS_prlimit64 && static_cast<int>(call.args[1]) == RLIMIT_AS &&
         call.args[2] != 0;
}

}  // namespace

Result<> vary_layout(StoppedGuest& guest, std::uint64_t seed) {
  Dice dice{seed};
  Injector injector{guest.stopped};
  DREC_TRY(move_heap(injector, guest.space, Dice{dice.next()}));
  guest.task.chaos->gap = DREC_TRY(move_mappings(injector, guest.space, Dice{dice.next()}));
  return {};
}

Result<> close_gap_before(StoppedGuest& guest, const Call& call) {
  const Range gap = guest.task.chaos->gap;
  if (gap.empty() || !limits_addresses(call)) return {};
  for (RecordedTask* task : guest.space.tasks) task->chaos->gap = {};
  Injector injector{guest.stopped};
  return release(injector, guest.space, gap);
}

}  // namespace drec
