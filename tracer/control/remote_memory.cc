#include "tracer/control/remote_memory.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/kernel_features.h"
#include "base/process_maps.h"

namespace drec {
namespace {

std::size_t count_of(ssize_t result) { return result < 0 ? 0 : static_cast<std::size_t>(result); }

// By process_vm_readv or process_vm_writev.
ssize_t copy_directly(decltype(process_vm_readv)& call, LiveTid task, GuestAddress address,
                      ByteView bytes) {
  static const bool is_allowed = may_use(KernelFeature::kProcessVm);
  const iovec local{const_cast<std::uint8_t*>(bytes.data()), bytes.size()};
  const iovec remote{reinterpret_cast<void*>(address.value()), bytes.size()};
  if (is_allowed) return call(raw(task), &local, 1, &remote, 1, 0);
  errno = EPERM;
  return -1;
}

}  // namespace

Result<RemoteMemory> RemoteMemory::open(LiveTid task) {
  Result<Descriptor> file = Descriptor::open(proc_path(task, "mem"), O_RDWR);
  if (!file) {
    return failure("{}; drec needs /proc mounted, and a program that you may read",
                   file.error().message);
  }
  return RemoteMemory{task, *std::move(file)};
}

// process_vm_* copies once where the file copies twice, but it respects protections.

std::size_t RemoteMemory::read_some(GuestAddress address, MutableByteView out) const {
  std::size_t done = count_of(copy_directly(process_vm_readv, task_, address, out));
  if (done < out.size()) {
    done += count_of(pread(file_.get(), out.data() + done, out.size() - done,
                           static_cast<off_t>(address.value() + done)));
  }
  for (auto shown = overlay_.lower_bound(address);
       shown != overlay_.end() && shown->first - address < done; ++shown) {
    out[shown->first - address] = shown->second;
  }
  return done;
}

Bytes RemoteMemory::read_some(Range range) const {
  Bytes bytes(range.size);
  bytes.resize(read_some(range.start, bytes));
  return bytes;
}

bool RemoteMemory::write_as_guest(GuestAddress address, ByteView bytes) const {
  const ssize_t count = copy_directly(process_vm_writev, task_, address, bytes);
  if (count >= 0 || errno == EFAULT) return count_of(count) == bytes.size();
  return static_cast<bool>(file_.write_at(address.value(), bytes));  // A filter refuses the call.
}

Result<> RemoteMemory::write(GuestAddress address, ByteView bytes) const {
  const std::size_t done = count_of(copy_directly(process_vm_writev, task_, address, bytes));
  if (file_.write_at(address.value() + done, bytes.subspan(done))) return {};
  return failure("cannot write {} bytes to the guest at {:#x}", bytes.size(), address.value());
}

}  // namespace drec
