// System V shared memory, which the log treats as a mapped file.
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include <algorithm>

#include "base/error.h"
#include "tracer/control/injector.h"
#include "tracer/record/calls/plans.h"
#include "tracer/record/domains/shared_files.h"
#include "tracer/record/guest_files.h"
#include "tracer/record/new_code.h"

namespace drec {
namespace {

constexpr std::uint64_t kSegmentDevice = UINT64_MAX;  // No file has it.

Result<std::uint64_t> segment_size(StoppedGuest& guest, int id) {
  DREC_TRY(Injector{guest.stopped}.require("find the size of a shared segment", SYS_shmctl, id,
                                           IPC_STAT, GuestRuntime::scratch_address()));
  const auto status = guest.space.memory.read<shmid_ds>(GuestRuntime::scratch_address());
  return round_up_to_page(status.value_or(shmid_ds{}).shm_segsz);
}

// A segment that is not attached may have been changed or replaced since.
MappedFile* find_attached(StoppedGuest& guest, FileIdentity identity) {
  MappedFile* file = guest.recorder.files.find(identity);
  if (file == nullptr) return nullptr;
  const auto maps_it = [&](const AddressSpace* space) { return space->maps(file->id); };
  return std::ranges::any_of(guest.recorder.spaces.all(), maps_it) ? file : nullptr;
}

}  // namespace

CallPlan plan_shmat(StoppedGuest& guest, const Call& call) {
  const int id = static_cast<int>(call.args[0]);
  const std::uint64_t flags = call.args[2];
  if ((flags & SHM_REMAP) != 0) return refuse(guest, EINVAL, "shmat with SHM_REMAP");
  return on_success([=](StoppedGuest& after, std::int64_t start) -> Result<> {
    const Range range{GuestAddress{static_cast<std::uint64_t>(start)},
                      DREC_TRY(segment_size(after, id))};
    const FileIdentity identity{kSegmentDevice, static_cast<std::uint64_t>(id)};
    MappedFile* file = find_attached(after, identity);
    if (file == nullptr) {
      file = DREC_TRY(copy_mapped_memory(after, identity, fmt::format("[shm {}]", id), range, 0));
    }
    after.space.open(*file);
    const int protection = PROT_READ | ((flags & SHM_RDONLY) != 0 ? 0 : PROT_WRITE) |
                           ((flags & SHM_EXEC) != 0 ? PROT_EXEC : 0);
    after.space.log(item::MapMemory{
        .range = range, .protection = protection, .shared = true, .file = file->id});
    DREC_TRY(claim_mapped_files(after, range));
    return prepare_new_code(after, range, protection);
  });
}

CallPlan plan_shmdt(const Call& call) {
  return on_success([start = GuestAddress{call.args[0]}](StoppedGuest& after, std::int64_t) {
    // mprotect or munmap may have split the segment. Each piece knows where it began.
    for (const FileMapping& mapping : after.space.mappings.all()) {
      if (mapping.address_of(0) == start &&
          after.recorder.files.at(mapping.file).identity.device == kSegmentDevice) {
        after.space.log(item::UnmapMemory{mapping.range});
      }
    }
    return Result<>{};
  });
}

}  // namespace drec
