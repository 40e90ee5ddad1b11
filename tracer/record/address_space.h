// One address space while it is recorded: from a fork or an exec until its last task has left.
#pragma once

#include <atomic>
#include <chrono>
#include <set>

#include "base/steady_clock.h"
#include "hashcheck/page_hashes.h"
#include "tracer/control/file_mappings.h"
#include "tracer/control/guest_runtime.h"
#include "tracer/control/remote_memory.h"
#include "tracer/record/code_patcher.h"
#include "tracer/record/domains/spare_memory.h"
#include "tracer/record/perturb/breakpoints.h"
#include "tracer/record/positions/position_taker.h"
#include "tracer/record/recorder.h"
#include "tracer/record/stream.h"
#include "tracer/record/tasks/descriptor_table.h"

namespace drec {

class AddressSpace {
 public:
  AddressSpace(Recorder& recorder, StreamId id, LiveTid task, RemoteMemory remote,
               GuestRuntime loaded);

  // For a fork: all that the kernel has copied.
  void inherit(const AddressSpace& parent);

  // The task through which the memory is reached.
  LiveTid task() const { return task_; }
  void use_task(LiveTid task);

  const JudgedCalls& supervised_calls() const { return recorder_.supervised_calls; }
  PlainMappings& plain_mappings() const { return runtime.shared().plain_mappings; }

  // The runtime and the spare memory.
  Range own_memory() const;

  // Logs a change that has happened, and keeps `mappings` in step.
  void log(Item consequence);
  // Before any item that names the file.
  void open(MappedFile& file);
  bool maps(FileId file) const;
  // What is logged from now on comes after the mark.
  void wait_for(item::After mark);
  // Logs the bytes that `range` holds, as far as it is mapped.
  void log_memory(Range range);
  // Changes the guest's memory, and logs that.
  Result<> edit(GuestAddress address, ByteView bytes);

  AddressSpaceView view() const;
  // See Recorder::run_aside(). `read` reads the memory, and took `last_cost` if it has done so
  // before.
  Result<> read_aside(const StoppedTask& task, std::optional<std::chrono::nanoseconds> last_cost,
                      const std::function<Result<>(const AddressSpaceView&)>& read);
  Result<> log_digest(const StoppedTask& task);
  Result<> log_digest_if_due(const StoppedTask& task);

  // From any thread, a few times a second.
  void tick();

  RemoteMemory memory;
  GuestRuntime runtime;
  Stream stream;
  FileMappings mappings;
  CodePatcher patcher;
  Breakpoints breakpoints{memory};
  PositionTaker positions;
  SpareMemory spare;
  GuestAddress program_break;
  GuestAddress program_entry;  // Known only if there may be faults.
  Range vdso;
  bool cpuid_faulting = false;
  std::optional<std::uint32_t> pinned_core;
  bool dumpable = true;  // As the guest believes. The kernel's flag would lock drec out.
  bool has_fork_advice = false;

  std::set<RecordedTask*> tasks;
  std::shared_ptr<Domain> domain;
  std::shared_ptr<DescriptorTable> loaded_descriptors;
  std::set<FileId> open_files;

 private:
  using Clock = SteadyClock;

  Recorder& recorder_;
  std::atomic<LiveTid> task_;
  std::atomic<Clock::time_point> last_digest_{Clock::now()};
  std::atomic<Clock::duration> last_digest_cost_{};
  std::atomic<bool> digest_due_ = false;
};

}  // namespace drec
