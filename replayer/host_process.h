// The process in which one address space is replayed. It has one thread, no descriptor that leads
// anywhere, and every call of its own is emulated: only changes to its memory map really run.
#pragma once

#include <memory>
#include <optional>

#include "base/descriptor.h"
#include "logformat/items.h"
#include "tracer/control/guest_runtime.h"
#include "tracer/control/injector.h"
#include "tracer/control/launch.h"
#include "tracer/control/remote_memory.h"

namespace drec {

class HostProcess {
 public:
  // Holds nothing but the runtime.
  static Result<HostProcess> start();

  LiveTid tid() const { return child_.pid(); }
  StoppedTask& task() { return task_; }
  const RemoteMemory& memory() const { return memory_; }
  const GuestRuntime& runtime() const { return runtime_; }

  // A stopped copy. Memory that the guest mapped as shared stays shared, as does the runtime's.
  Result<HostProcess> fork();

  bool shares_pages_with_fork() const { return family_.use_count() > 1; }

  Result<Stop> run_to_next_stop(Until until = Until::kEmulatedSyscall);

  // `file` is what the item's FileId stands for.
  Result<> map(const item::MapMemory& change, const Descriptor* file);
  Result<> unmap(Range range);
  Result<> protect(const item::ProtectMemory& change);
  Result<> remap(const item::RemapMemory& change);
  Result<> discard(const item::DiscardMemory& change);
  Result<> write(GuestAddress address, ByteView bytes);
  void set_stack_limit(std::uint64_t size) const;

  // The recorded kernel grew the stack as it touched a call's buffers. This does the same.
  Result<> grow_stack_to(GuestAddress address);

 private:
  HostProcess(Launched launched, RemoteMemory memory, GuestRuntime runtime, Descriptor socket);

  Result<> empty_address_space();
  Result<std::uint64_t> lend(Injector& injector, FileId id, const Descriptor& file);

  struct LentFile {
    FileId id;
    std::uint64_t number;
  };

  Child child_;
  StoppedTask task_;
  RemoteMemory memory_;
  GuestRuntime runtime_;
  Descriptor socket_;  // Its other end is the process's descriptor 0.
  std::optional<LentFile> lent_;
  std::shared_ptr<const bool> family_ = std::make_shared<bool>();  // Its forks hold it too.
};

}  // namespace drec
