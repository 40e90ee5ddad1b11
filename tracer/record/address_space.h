// One address space while it is recorded: from an exec to the next, or to the exit.
#pragma once

#include <atomic>
#include <chrono>

#include "hashcheck/page_hashes.h"
#include "tracer/control/file_mappings.h"
#include "tracer/control/guest_runtime.h"
#include "tracer/control/remote_memory.h"
#include "tracer/record/code_patcher.h"
#include "tracer/record/positions/position_taker.h"
#include "tracer/record/recorder.h"
#include "tracer/record/stream.h"

namespace drec {

class AddressSpace {
 public:
  AddressSpace(Recorder& recorder, LiveTid task, RemoteMemory remote, GuestRuntime loaded);

  // Logs a change that has happened, and keeps `mappings` in step.
  void log(Item consequence);
  // Logs the bytes that `range` holds, as far as it is mapped.
  void log_memory(Range range);
  // Changes the guest's memory, and logs that.
  Result<> edit(GuestAddress address, ByteView bytes);

  AddressSpaceView view() const;
  Result<> log_digest(const StoppedTask& task);
  Result<> log_digest_if_due(const StoppedTask& task);

  // From any thread, a few times a second.
  void tick();

  RemoteMemory memory;
  GuestRuntime runtime;
  Stream stream;
  FileMappings mappings;
  CodePatcher patcher;
  PositionTaker positions;
  GuestAddress program_break;
  bool cpuid_faulting = false;

 private:
  using Clock = std::chrono::steady_clock;

  MappedFiles& files_;
  LiveTid task_;
  std::atomic<Clock::time_point> last_digest_{Clock::now()};
  std::atomic<Clock::duration> last_digest_cost_{};
  std::atomic<bool> digest_due_ = false;
};

}  // namespace drec
