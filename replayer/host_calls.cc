#include "replayer/host_calls.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "preload/shared_state.h"
#include "replayer/file_channel.h"
#include "tracer/control/guest_runtime.h"

namespace drec {
namespace {

Call call_of(std::uint32_t number, auto... arguments) {
  return {number, {static_cast<std::uint64_t>(arguments)...}};
}

}  // namespace

GuestAddress host_envelope_address() {
  return GuestRuntime::scratch_address() + sizeof(SharedState::scratch) / 2;
}

// An empty range counts too: to move 0 bytes of a shared mapping makes a second view of it, through
// which the guest could rewrite the runtime's code.
Result<> check_outside_runtime(Range range) {
  if (!range.overlaps(kRuntimeArea) && !kRuntimeArea.contains(range.start)) return {};
  return make_error(ErrorKind::kBadLog, "the log changes memory at {:#x}, which is drec's own",
                    kRuntimeArea.start.value());
}

void HostCalls::receive_file(std::shared_ptr<const Descriptor> file) {
  add({.doing = "pass a file to the replay",
       .call = call_of(SYS_recvmsg, kHostChannel, host_envelope_address().value(), 0),
       .harmless_error = file ? 0 : EAGAIN,
       .file = std::move(file)});
}

void HostCalls::close_file() { add({"close a mapped file", call_of(SYS_close, kHostFile), EBADF}); }

Result<> HostCalls::map(const item::MapMemory& change, std::shared_ptr<const Descriptor> file) {
  DREC_TRY(check_outside_runtime(change.range));
  // This machine may have less memory to promise than the one that recorded.
  const int flags = MAP_FIXED | MAP_NORESERVE | (change.shared ? MAP_SHARED : MAP_PRIVATE) |
                    (file ? 0 : MAP_ANONYMOUS) | (change.grows_down ? MAP_GROWSDOWN : 0);
  const int number = file ? kHostFile : -1;
  if (number == kHostFile) receive_file(std::move(file));
  add({"map the guest's memory", call_of(SYS_mmap, change.range.start.value(), change.range.size,
                                         change.protection, flags, number, change.offset)});
  if (number == kHostFile) close_file();
  return {};
}

Result<> HostCalls::unmap(Range range) {
  DREC_TRY(check_outside_runtime(range));
  add({"unmap the guest's memory", call_of(SYS_munmap, range.start.value(), range.size)});
  return {};
}

Result<> HostCalls::protect(const item::ProtectMemory& change) {
  DREC_TRY(check_outside_runtime(change.range));
  add({"protect the guest's memory",
       call_of(SYS_mprotect, change.range.start.value(), change.range.size, change.protection)});
  return {};
}

Result<> HostCalls::remap(const item::RemapMemory& change) {
  DREC_TRY(check_outside_runtime(change.from));
  DREC_TRY(check_outside_runtime(change.to));
  int flags = change.to.start == change.from.start ? 0 : MREMAP_MAYMOVE | MREMAP_FIXED;
  if (change.keep_source) flags |= MREMAP_DONTUNMAP;
  add({"move the guest's memory", call_of(SYS_mremap, change.from.start.value(), change.from.size,
                                          change.to.size, flags, change.to.start.value())});
  return {};
}

Result<> HostCalls::discard(const item::DiscardMemory& change) {
  DREC_TRY(check_outside_runtime(change.range));
  // ENOMEM says that the range has holes, as it had when recorded.
  add({"discard the guest's memory",
       call_of(SYS_madvise, change.range.start.value(), change.range.size,
               change.punch_hole ? MADV_REMOVE : MADV_DONTNEED),
       ENOMEM});
  return {};
}

}  // namespace drec
