// Calls that write to a descriptor or cut a file short. They need more than a record where the
// file is the guest's output, or is mapped.
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "tracer/control/injector.h"
#include "tracer/record/calls/plans.h"
#include "tracer/record/guest_files.h"

namespace drec {
namespace {

// Reads back what the kernel stored, which also serves where the bytes never were in the guest.
Result<> log_contents(StoppedGuest& guest, const MappedFile& file, std::uint64_t from,
                      std::uint64_t to) {
  while (from < to) {
    Bytes bytes(std::min<std::uint64_t>(to - from, item::kMaxBytes / 2));
    bytes.resize(DREC_TRY(file.descriptor.read_at(from, bytes)));
    if (bytes.empty()) break;
    const std::uint64_t offset = std::exchange(from, from + bytes.size());
    guest.space.log(item::WriteFile{file.id, offset, std::move(bytes)});
  }
  return {};
}

Result<> log_size(StoppedGuest& guest, MappedFile& file) {
  const std::uint64_t before = std::exchange(file.size, DREC_TRY(file.descriptor.size()));
  if (file.size == before) return {};
  guest.space.log(item::ResizeFile{file.id, file.size});
  // A mapping can store past the end of the last page. File systems differ in whether growth keeps
  // it.
  return log_contents(guest, file, before, std::min(round_up_to_page(before), file.size));
}

Result<> log_all_contents(StoppedGuest& guest, const MappedFile& file) {
  if (file.size > 0) guest.space.log(item::ClearFile{file.id, 0, file.size});
  const int descriptor = file.descriptor.get();
  for (off_t data = lseek(descriptor, 0, SEEK_DATA); data >= 0;) {
    const off_t hole = lseek(descriptor, data, SEEK_HOLE);
    if (hole <= data) return system_failure("find the data in a mapped file");
    DREC_TRY(log_contents(guest, file, data, hole));
    data = lseek(descriptor, hole, SEEK_DATA);
  }
  return {};
}

Result<> log_change(StoppedGuest& guest, MappedFile& file, const Call& call) {
  if (call.number == SYS_ftruncate) return {};
  if (call.number == SYS_fallocate) {
    const int mode = static_cast<int>(call.args[1]) & ~FALLOC_FL_KEEP_SIZE;
    if (mode == 0) return {};
    if (mode == FALLOC_FL_PUNCH_HOLE || mode == FALLOC_FL_ZERO_RANGE) {
      guest.space.log(item::ClearFile{file.id, call.args[2], call.args[3]});
      return {};
    }
  }
  return log_all_contents(guest, file);
}

// Where the `count` bytes that a call has just written end in their file.
Result<std::uint64_t> end_of_write(StoppedGuest& guest, Handling handling, const Call& call,
                                   std::uint64_t count, std::uint64_t file_size) {
  const GuestDescriptor descriptor{guest.task.tid, *written_descriptor(handling, call)};
  const GuestDescriptor::State state = DREC_TRY(descriptor.state());
  if (handling == Handling::kWriteAt && call.args[3] != UINT64_MAX) {
    constexpr std::uint64_t kNoAppend = 0x20;  // RWF_NOAPPEND
    const std::uint64_t flags = call.number == SYS_pwritev2 ? call.args[5] : 0;
    const bool appends =
        (flags & RWF_APPEND) != 0 || ((state.flags & O_APPEND) != 0 && (flags & kNoAppend) == 0);
    return appends ? file_size : call.args[3] + count;
  }
  if (handling == Handling::kTransferToThird && call.args[3] != 0) {
    return guest.space.memory.read<std::uint64_t>(GuestAddress{call.args[3]}).value_or(count);
  }
  return state.position;
}

CallPlan plan_mapped_write(StoppedGuest& guest, Handling handling, const Call& call,
                           MappedFile& file) {
  guest.recorder.files.make_live(file);
  const auto conclude = [=, &file](StoppedGuest& after, std::int64_t count) -> Result<> {
    // Even a write that fails at its first byte may have made the file longer.
    DREC_TRY(log_size(after, file));
    if (is_error(count)) return {};
    if (handling == Handling::kChangeFile) return log_change(after, file, call);
    const std::uint64_t end = DREC_TRY(end_of_write(after, handling, call, count, file.size));
    return log_contents(after, file, end - count, end);
  };
  return {.buffers = CallPlan::Buffers::kHashedBefore, .conclude = conclude};
}

// The guest may be about to rewrite code that drec has patched.
Result<CallPlan> plan_own_memory_write(StoppedGuest& guest, Handling handling, const Call& call) {
  if (call.number == SYS_write || call.number == SYS_pwrite64) {
    const GuestAddress start{DREC_TRY(end_of_write(guest, handling, call, 0, 0))};
    DREC_TRY(guest.space.patcher.vacate(guest.stopped, {start, call.args[2]}));
  }
  CallPlan plan = on_success([=](StoppedGuest& after, std::int64_t count) -> Result<> {
    const GuestAddress end{DREC_TRY(end_of_write(after, handling, call, count, 0))};
    after.space.log_memory(Range::between(end - count, end));
    return {};
  });
  plan.buffers = CallPlan::Buffers::kHashedBefore;
  return plan;
}

}  // namespace

DescriptorClass classify_descriptor(StoppedGuest& guest, int descriptor) {
  const DescriptorClass known = guest.descriptors().of(descriptor);
  if (known != DescriptorClass::kUnknown) return known;
  const auto status = GuestDescriptor{guest.task.tid, descriptor}.status();
  if (!status) return DescriptorClass::kUnknown;
  const FileIdentity identity = identity_of(*status);
  DescriptorClass found = guest.recorder.outputs.find(identity).value_or(DescriptorClass::kPlain);
  if (guest.recorder.files.find(identity) != nullptr ||
      identity == identity_of_own_memory(guest.space)) {
    found = DescriptorClass::kMemory;
  }
  guest.descriptors().set(descriptor, found);
  return found;
}

Result<CallPlan> plan_descriptor_write(StoppedGuest& guest, Handling handling, const Call& call) {
  const int descriptor = *written_descriptor(handling, call);
  const DescriptorClass target = classify_descriptor(guest, descriptor);
  if (target == DescriptorClass::kMemory) {
    const auto status = GuestDescriptor{guest.task.tid, descriptor}.status();
    const FileIdentity identity = status ? identity_of(*status) : FileIdentity{};
    if (identity == identity_of_own_memory(guest.space)) {
      return plan_own_memory_write(guest, handling, call);
    }
    MappedFile* file = guest.recorder.files.find(identity);
    if (file != nullptr && !file->copied) return plan_mapped_write(guest, handling, call, *file);
    guest.descriptors().set(descriptor, DescriptorClass::kPlain);  // It is no longer mapped.
  }
  const PieceKind payload = payload_kind(target);
  if (!is_output(payload) || handling == Handling::kChangeFile) return CallPlan{};
  if (handling == Handling::kWrite || handling == Handling::kWriteAt) {
    return CallPlan{.payload = payload};
  }
  return plan_output_transfer(guest, call,
                              payload == PieceKind::kStdout ? Channel::kStdout : Channel::kStderr);
}

Result<CallPlan> plan_vmsplice(StoppedGuest& guest, const Call& call) {
  const int descriptor = static_cast<int>(call.args[0]);
  const Result<GuestDescriptor::State> state = GuestDescriptor{guest.task.tid, descriptor}.state();
  if (state && (state->flags & O_ACCMODE) == O_RDONLY) {
    return CallPlan{.buffers = CallPlan::Buffers::kOnlyWritten};
  }
  return CallPlan{.payload = payload_kind(classify_descriptor(guest, descriptor)),
                  .buffers = CallPlan::Buffers::kOnlyRead};
}

Result<CallPlan> plan_truncation(StoppedGuest& guest, const Call& call) {
  // Only the guest can tell which file its path names: think of /proc/self, or of chroot.
  const bool relative = call.number == SYS_openat || call.number == SYS_openat2;
  const std::uint64_t folder = relative ? call.args[0] : AT_FDCWD;
  const GuestAddress out = GuestRuntime::scratch_address();
  const std::int64_t found = DREC_TRY(
      Injector{guest.stopped}.attempt(SYS_newfstatat, folder, call.args[relative ? 1 : 0], out, 0));
  const auto status = found == 0 ? guest.space.memory.read<struct stat>(out) : std::nullopt;
  MappedFile* file = status ? guest.recorder.files.find(identity_of(*status)) : nullptr;
  if (file == nullptr || file->copied) return CallPlan{};
  guest.recorder.files.make_live(*file);
  return on_success([file](StoppedGuest& after, std::int64_t) { return log_size(after, *file); });
}

}  // namespace drec
