// The process in which one address space is replayed. It has one thread, every call of the guest's
// is emulated, and a filter leaves it only those that drec needs to change its memory map.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "logformat/items.h"
#include "replayer/file_channel.h"
#include "replayer/host_calls.h"
#include "tracer/control/guest_runtime.h"
#include "tracer/control/injector.h"
#include "tracer/control/launch.h"
#include "tracer/control/remote_memory.h"

namespace drec {

// Only the thread that started or adopted it may use it.
class HostProcess {
  // What a fork has from its parent, as far as the supervisor must know.
  struct Heritage {
    Registers clean_registers{};  // For the runtime's routines, whatever the log has set.
    std::shared_ptr<FileChannel> channel{};
    bool borrows_channel = false;  // From a host that another thread runs.
    bool cpuid_faults = false;
    bool cpuid_should_fault = false;
    std::shared_ptr<const bool> family = std::make_shared<bool>();
  };

 public:
  // A copy that no thread traces yet. It sleeps in the runtime, and dies with drec.
  class Untraced {
    friend class HostProcess;
    Untraced(Child child, Heritage heritage)
        : child_(std::move(child)), heritage_(std::move(heritage)) {}

    Child child_;
    Heritage heritage_;
  };

  // Holds nothing but the runtime.
  static Result<HostProcess> start();
  // Makes it so again.
  Result<> clear();

  LiveTid tid() const { return child_.pid(); }
  StoppedTask& task() { return task_; }
  const RemoteMemory& memory() const { return memory_; }
  const GuestRuntime& runtime() const { return runtime_; }

  // A stopped copy. Memory that the guest mapped as shared stays shared, as does the runtime's.
  Result<HostProcess> fork();
  // A copy that is to run at the same time. Once adopted, it has the vector registers of this one,
  // and a runtime of its own.
  Result<Untraced> fork_for_other_thread();
  static Result<HostProcess> adopt(Untraced copy);

  bool shares_pages_with_fork() const { return heritage_.family.use_count() > 1; }

  Result<Stop> run_to_next_stop(Until until = Until::kEmulatedSyscall);

  // In order, up to the first that fails.
  Result<> issue(const HostCalls& calls);
  // One such call.
  Result<> map(const item::MapMemory& change);
  Result<> unmap(Range range);
  Result<> protect(const item::ProtectMemory& change);

  Result<> write(GuestAddress address, ByteView bytes);
  void set_stack_limit(std::uint64_t size) const;

  // It may be beyond this machine.
  Result<> set_cpuid_faulting(bool wanted);
  bool cpuid_faults() const { return heritage_.cpuid_faults; }
  // It did in the recording, so each cpuid is an event, though this machine may not trap it.
  bool cpuid_should_fault() const { return heritage_.cpuid_should_fault; }

  // The recorded kernel grew the stack as it touched a call's buffers. This does the same.
  Result<> grow_stack_to(GuestAddress address);

 private:
  HostProcess(Child child, StoppedTask task, RemoteMemory memory, GuestRuntime runtime,
              Heritage heritage);

  struct RoutineEnd {
    std::int64_t result;  // Of its last call.
    std::uint64_t count_left;
  };
  // See runtime/x86_64/entry.S. The task gets its registers back.
  Result<RoutineEnd> run_routine(GuestAddress routine, std::uint64_t argument, std::uint64_t count);

  // For as many calls as one list holds.
  Result<> run_list(std::span<const HostCalls::Entry> calls);
  Result<> run_list_with_files(std::span<const HostCalls::Entry> calls);
  Result<> get_own_channel();

  Child child_;
  StoppedTask task_;
  RemoteMemory memory_;
  GuestRuntime runtime_;
  Heritage heritage_;
};

}  // namespace drec
