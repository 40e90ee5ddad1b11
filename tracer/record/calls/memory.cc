// Calls that change the memory map.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "base/error.h"
#include "base/process_maps.h"
#include "tracer/control/injector.h"
#include "tracer/record/calls/plans.h"
#include "tracer/record/domains/shared_files.h"
#include "tracer/record/guest_files.h"
#include "tracer/record/new_code.h"

namespace drec {
namespace {

constexpr int kRights = PROT_READ | PROT_WRITE | PROT_EXEC;

Range pages(std::uint64_t start, std::uint64_t size) {
  return {GuestAddress{start}, round_up_to_page(size)};
}

CallPlan refuse_own_memory(StoppedGuest& guest, Range asked) {
  const Range own = guest.space.own_memory();
  return refuse(guest, ENOMEM,
                fmt::format("memory at {:#x} (drec's own lies from {:#x} to {:#x})",
                            asked.start.value(), own.start.value(), own.end().value()));
}

bool is_zero_device(const struct stat& status) {
  return S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 5);
}

// Stores to a shared file mapping are bytes handed to the kernel. Once the range is gone or
// read-only no digest sees them, so the call that ends them hashes them.
Result<CallPlan> proving_stores(StoppedGuest& guest, Range range, CallPlan plan) {
  constexpr std::uint64_t kMostHashedWhole = std::uint64_t{64} << 20;  // A digest skips holes.
  std::uint64_t size = 0;
  for (const FileMapping& mapping : guest.space.mappings.within(range)) {
    if (!mapping.shared || (mapping.protection & PROT_WRITE) == 0) continue;
    plan.further_inputs.push_back(mapping.range);
    size += mapping.range.size;
  }
  if (size > kMostHashedWhole) {
    plan.further_inputs.clear();
    DREC_TRY(guest.space.log_digest(guest.stopped));
  }
  return plan;
}

Result<> log_mmap(StoppedGuest& guest, const Call& call, GuestAddress start) {
  const std::uint64_t flags = call.args[3];
  item::MapMemory map{.range = pages(start.value(), call.args[1]),
                      .protection = static_cast<int>(call.args[2] & kRights),
                      .shared = (flags & MAP_TYPE) != MAP_PRIVATE,
                      .grows_down = (flags & MAP_GROWSDOWN) != 0};
  const GuestDescriptor descriptor{guest.task.tid, static_cast<int>(call.args[4])};
  const auto status = (flags & MAP_ANONYMOUS) != 0 ? std::nullopt : descriptor.status();
  if ((flags & MAP_ANONYMOUS) == 0 && !(status && is_zero_device(*status))) {
    map.offset = call.args[5];
    map.file = DREC_TRY(open_mapped_file(guest, descriptor.path(), map.range, map.offset))->id;
  } else if (map.shared) {
    map.file = DREC_TRY(add_anonymous_file(guest, map.range, map.protection))->id;
  }
  guest.space.log(map);
  if (!map.shared && (flags & MAP_FIXED) == 0) guest.space.plain_mappings().replaceable = map.range;
  DREC_TRY(claim_mapped_files(guest, map.range));
  // Fresh zeros that cannot be written hold no code.
  if (!map.file && (map.protection & PROT_WRITE) == 0) return {};
  return prepare_new_code(guest, map.range, map.protection);
}

CallPlan plan_to_log_mmap(const Call& call) {
  return on_success([call](StoppedGuest& after, std::int64_t start) {
    return log_mmap(after, call, GuestAddress{static_cast<std::uint64_t>(start)});
  });
}

// mprotect fails at the first page that it cannot change, and keeps what it did before.
Result<Range> part_protected(const StoppedGuest& guest, Range range, int rights) {
  GuestAddress end = range.start;
  for (const MapsEntry& entry : DREC_TRY(read_maps(guest.task.tid))) {
    if (entry.range.contains(end) && entry.protection == rights) end = entry.range.end();
  }
  return range.intersection(Range::between(range.start, end));
}

// So does madvise, at the first mapping that will not take the advice. Giving it again does no
// harm.
Result<Range> part_advised(StoppedGuest& guest, Range range, int advice) {
  Injector injector{guest.stopped};
  GuestAddress end = range.start;
  for (const MapsEntry& entry : DREC_TRY(read_maps(guest.task.tid))) {
    const Range part = entry.range.intersection(range);
    if (part.empty()) continue;
    if (DREC_TRY(injector.attempt(SYS_madvise, part.start, part.size, advice)) != 0) break;
    end = part.end();
  }
  return Range::between(range.start, end);
}

// Discarding a page of code brings back the file's bytes, without drec's traps.
Result<> prepare_code_again(StoppedGuest& guest, Range range) {
  for (const FileMapping& mapping : guest.space.mappings.within(range)) {
    DREC_TRY(prepare_new_code(guest, mapping.range, mapping.protection));
  }
  return {};
}

}  // namespace

Result<CallPlan> plan_mmap(StoppedGuest& guest, const Call& call) {
  const std::uint64_t flags = call.args[3];
  // The kernel may drop such pages at any time. Old kernels do not know the type.
  constexpr std::uint64_t kDroppable = 8;
  if ((flags & MAP_TYPE) == kDroppable) return CallPlan{.answer = -EINVAL};
  // As on a machine that has set no huge pages aside, which the replaying one may be.
  if ((flags & MAP_HUGETLB) != 0) return CallPlan{.answer = -ENOMEM};
  const bool fixed = (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0;
  const Range replaced = fixed ? pages(call.args[0], call.args[1]) : Range{};
  if (replaced.overlaps(guest.space.own_memory())) return refuse_own_memory(guest, replaced);
  DREC_TRY(guest.space.patcher.vacate(guest.stopped, replaced));
  return proving_stores(guest, replaced, plan_to_log_mmap(call));
}

CallPlan plan_plain_mapping(Handling handling, const Call& call) {
  return handling == Handling::kBrk ? plan_brk() : plan_to_log_mmap(call);
}

Result<CallPlan> plan_munmap(StoppedGuest& guest, const Call& call) {
  const Range range = pages(call.args[0], call.args[1]);
  DREC_TRY(guest.space.patcher.vacate(guest.stopped, range));
  const Range own = guest.space.own_memory();
  if (!range.overlaps(own) || range.start != range.start.page_start()) {
    CallPlan plan = on_success([range](StoppedGuest& after, std::int64_t) -> Result<> {
      after.space.log(item::UnmapMemory{range});
      return {};
    });
    return proving_stores(guest, range, std::move(plan));
  }
  // The guest believes that nothing is there, so it gets the rest unmapped.
  Injector injector{guest.stopped};
  for (const Range part :
       {Range::between(own.end(), range.end()), Range::between(range.start, own.start)}) {
    if (part.empty()) continue;
    const std::int64_t result = DREC_TRY(injector.attempt(SYS_munmap, part.start, part.size));
    if (is_error(result)) return CallPlan{.answer = result};
    guest.space.log(item::UnmapMemory{part});
  }
  return CallPlan{.answer = 0};
}

Result<CallPlan> plan_mprotect(StoppedGuest& guest, const Call& call) {
  const Range asked = pages(call.args[0], call.args[1]);
  if (asked.overlaps(guest.space.own_memory())) return CallPlan{.answer = -ENOMEM};
  DREC_TRY(guest.space.patcher.vacate(guest.stopped, asked));
  const int protection = static_cast<int>(call.args[2] & (kRights | PROT_GROWSDOWN));
  const auto conclude = [=](StoppedGuest& after, std::int64_t result) -> Result<> {
    if (is_error(result) && result != -ENOMEM && result != -EACCES) return {};
    const Range range = result == 0 ? asked : DREC_TRY(part_protected(after, asked, protection));
    if (range.empty()) return {};
    after.space.log(item::ProtectMemory{range, protection});
    DREC_TRY(claim_mapped_files(after, range));
    return prepare_new_code(after, range, protection);
  };
  const Range sealed = (protection & PROT_WRITE) == 0 ? asked : Range{};
  return proving_stores(guest, sealed, {.conclude = conclude});
}

Result<CallPlan> plan_mremap(StoppedGuest& guest, const Call& call) {
  const Range from = pages(call.args[0], call.args[1]);
  const std::uint64_t flags = call.args[3];
  if (guest.space.own_memory().contains(from.start) || from.overlaps(guest.space.own_memory())) {
    return CallPlan{.answer = -EFAULT};
  }
  const Range replaced = (flags & MREMAP_FIXED) != 0 ? pages(call.args[4], call.args[2]) : Range{};
  if (replaced.overlaps(guest.space.own_memory())) return refuse_own_memory(guest, replaced);
  DREC_TRY(guest.space.patcher.vacate(guest.stopped, from));
  DREC_TRY(guest.space.patcher.vacate(guest.stopped, replaced));
  CallPlan plan = on_success([=](StoppedGuest& after, std::int64_t start) {
    const Range to = pages(start, call.args[2]);
    after.space.log(item::RemapMemory{from, to, (flags & MREMAP_DONTUNMAP) != 0});
    return prepare_code_again(after, to);
  });
  const Range cut_off = Range::between(from.start + round_up_to_page(call.args[2]), from.end());
  return proving_stores(guest, cut_off, DREC_TRY(proving_stores(guest, replaced, std::move(plan))));
}

Result<CallPlan> plan_madvise(StoppedGuest& guest, const Call& call) {
  constexpr int kDontNeedLocked = 24;  // MADV_DONTNEED_LOCKED
  const Range asked = pages(call.args[0], call.args[1]);
  const int advice = static_cast<int>(call.args[2]);
  if (asked.overlaps(guest.space.own_memory())) return CallPlan{.answer = -ENOMEM};
  guest.space.has_fork_advice |= advice == MADV_DONTFORK || advice == MADV_WIPEONFORK;
  if (advice != MADV_DONTNEED && advice != kDontNeedLocked && advice != MADV_FREE &&
      advice != MADV_REMOVE) {
    return CallPlan{};
  }
  DREC_TRY(guest.space.patcher.vacate(guest.stopped, asked));
  return CallPlan{.conclude = [=](StoppedGuest& after, std::int64_t result) -> Result<> {
    if (is_restart(result) || asked.start != asked.start.page_start()) return {};
    // ENOMEM only says that the range has holes. The advice was taken around them.
    const bool whole = result == 0 || result == -ENOMEM;
    const Range range = whole ? asked : DREC_TRY(part_advised(after, asked, advice));
    if (range.empty()) return {};
    if (advice == MADV_FREE) {
      // The kernel would zero these pages whenever it likes. Now is as good a time as any.
      DREC_TRY(
          Injector{after.stopped}.attempt(SYS_madvise, range.start, range.size, MADV_DONTNEED));
    }
    after.space.log(item::DiscardMemory{range, advice == MADV_REMOVE});
    return prepare_code_again(after, range);
  }};
}

// A replay's own break is somewhere else, so the heap is logged as plain mappings.
CallPlan plan_brk() {
  return on_success([](StoppedGuest& after, std::int64_t result) -> Result<> {
    AddressSpace& space = after.space;
    const GuestAddress old_end = space.program_break.page_aligned_up();
    space.program_break = GuestAddress{static_cast<std::uint64_t>(result)};
    const GuestAddress new_end = space.program_break.page_aligned_up();
    if (new_end > old_end) {
      space.log(item::MapMemory{Range::between(old_end, new_end), PROT_READ | PROT_WRITE});
    } else if (new_end < old_end) {
      space.log(item::UnmapMemory{Range::between(new_end, old_end)});
    }
    return {};
  });
}

}  // namespace drec
