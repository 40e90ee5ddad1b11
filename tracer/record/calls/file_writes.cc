// Calls that write to a descriptor or cut a file short. They need more than a record where the
// file is the guest's output, or is mapped.
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "tracer/control/injector.h"
#include "tracer/record/calls/plans.h"
#include "tracer/record/domains/shared_files.h"
#include "tracer/record/file_contents.h"
#include "tracer/record/guest_files.h"
#include "tracer/record/tasks/task_ids.h"

namespace drec {
namespace {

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
  return log_all_contents(guest.space, file);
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

Result<CallPlan> plan_mapped_write(StoppedGuest& guest, Handling handling, const Call& call,
                                   MappedFile& target) {
  if (!DREC_TRY(claim_for_writing(guest, target))) return try_again_later();
  const auto conclude = [=, held = target.shared_from_this()](StoppedGuest& after,
                                                              std::int64_t count) -> Result<> {
    MappedFile& file = *held;
    // Even a write that fails at its first byte may have made the file longer.
    DREC_TRY(log_size(after.space, file));
    if (is_error(count)) return {};
    if (handling == Handling::kChangeFile) return log_change(after, file, call);
    const std::uint64_t end = DREC_TRY(end_of_write(after, handling, call, count, file.size));
    return log_contents(after.space, file, end - count, end);
  };
  return CallPlan{
      .keeps_turn = true, .buffers = CallPlan::Buffers::kHashedBefore, .conclude = conclude};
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
  plan.keeps_turn = true;
  return plan;
}

// The recorded address space that a descriptor of /proc/PID/mem leads to, or null.
const AddressSpace* space_behind(StoppedGuest& guest, int descriptor, const struct stat& file) {
  if (!may_be_process_memory(file)) return nullptr;
  if (identity_of(file) == identity_of_own_memory(guest.space)) return &guest.space;
  const std::string link = GuestDescriptor{guest.task.tid, descriptor}.path();
  const std::filesystem::path path = link_target(link);
  struct statfs system {};
  if (path.filename() != "mem" || statfs(link.c_str(), &system) != 0 ||
      system.f_type != PROC_SUPER_MAGIC) {
    return nullptr;
  }
  const auto id =
      static_cast<pid_t>(std::strtol(path.parent_path().filename().c_str(), nullptr, 10));
  // Each pid namespace has a /proc of its own.
  const std::optional<struct stat> own_proc = status_of("/proc");
  const RecordedTask* task = own_proc && own_proc->st_dev == file.st_dev
                                 ? find_task(guest.recorder, LiveTid{id})
                                 : find_task(guest.recorder, guest.task, id);
  return task != nullptr ? task->space.get() : nullptr;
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
      space_behind(guest, descriptor, *status) != nullptr) {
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
    if (const AddressSpace* space = status ? space_behind(guest, descriptor, *status) : nullptr) {
      if (space == &guest.space) return plan_own_memory_write(guest, handling, call);
      return refuse(guest, EPERM, "a write to the /proc/PID/mem of another recorded process");
    }
    MappedFile* file = find_file_in_use(guest, identity);
    if (file != nullptr && !file->copied) return plan_mapped_write(guest, handling, call, *file);
    guest.descriptors().set(descriptor, DescriptorClass::kPlain);  // It is no longer mapped.
  }
  const PieceKind payload = payload_kind(target);
  if (!is_output(payload) || handling == Handling::kChangeFile) return CallPlan{};
  if (handling == Handling::kWrite || handling == Handling::kWriteAt) {
    return CallPlan{.payload = payload, .channel = payload};
  }
  CallPlan plan = DREC_TRY(plan_output_transfer(
      guest, call, payload == PieceKind::kStdout ? Channel::kStdout : Channel::kStderr));
  plan.channel = payload;
  return plan;
}

Result<CallPlan> plan_vmsplice(StoppedGuest& guest, const Call& call) {
  const int descriptor = static_cast<int>(call.args[0]);
  const Result<GuestDescriptor::State> state = GuestDescriptor{guest.task.tid, descriptor}.state();
  if (state && (state->flags & O_ACCMODE) == O_RDONLY) {
    return CallPlan{.buffers = CallPlan::Buffers::kOnlyWritten};
  }
  const PieceKind payload = payload_kind(classify_descriptor(guest, descriptor));
  return CallPlan{.payload = payload,
                  .channel = is_output(payload) ? std::optional{payload} : std::nullopt,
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
  MappedFile* file = status ? find_file_in_use(guest, identity_of(*status)) : nullptr;
  if (file == nullptr || file->copied) return CallPlan{};
  if (!DREC_TRY(claim_for_writing(guest, *file))) return try_again_later();
  CallPlan plan = on_success([held = file->shared_from_this()](StoppedGuest& after, std::int64_t) {
    return log_size(after.space, *held);
  });
  plan.keeps_turn = true;
  return plan;
}

}  // namespace drec
