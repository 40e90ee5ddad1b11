// The memory that the runtime shares with the supervisor. It starts out as zeros, and holds no
// part of the guest's own state: a log does not depend on it. Compiles freestanding.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/address.h"
#include "preload/call_record.h"
#include "preload/descriptor_classes.h"
#include "preload/judged_calls.h"
#include "preload/plain_mappings.h"
#include "preload/respite.h"
#include "preload/x86_64/entry_layout.h"

namespace drec {

inline constexpr Range kRuntimeArea{GuestAddress{DREC_AREA_START}, DREC_AREA_END - DREC_AREA_START};
inline constexpr Range kRuntimeCode{kRuntimeArea.start, DREC_SHARED_STATE - DREC_AREA_START};
inline constexpr GuestAddress kRuntimeEntry{DREC_ENTRY};

// A call that is inside the runtime. From it the supervisor can put the task back at its site.
struct CallFrame {
  CallRegisters registers;
  std::uint64_t called;  // Nonzero once the kernel has run the call and `result` is set.
  std::int64_t result;
  std::uint64_t events_before;  // Once Progress counts more than this, the call is committed.
  std::uint32_t inputs_end;     // Where the part of the record made before the call ends.
  OpenRecord record;
  WaitStart wait_start;
};

// The runtime never touches a guest's stack: one stale byte there would change the digest.
struct alignas(64) TaskState {
  std::array<std::uint8_t, 16384 - 8> stack;
  std::uint64_t flags;  // The first push on the stack, which starts at `frame`.
  CallFrame frame;
  std::uint64_t blocked_signals;
  std::uint64_t signals_not_default;  // At least those that are handled or ignored.
  RespiteFrom respite;
  JudgedCalls judged_calls;
};

// How far the runtime has come in the buffers.
struct Progress {
  std::uint64_t events = 0;
  std::uint64_t chain = 0;
  std::uint32_t record_bytes = 0;
  std::uint32_t output_bytes = 0;
};

// One store commits an event, so the supervisor sees whole events only: when it reads while the
// guest runs, when a signal stops the guest at any instruction, and when the guest is killed.
class CommittedProgress {
 public:
  // For the one side that may commit now.
  const Progress& current() const { return slots_[version_.load(std::memory_order_relaxed) % 2]; }

  void commit(const Progress& progress) {
    const std::uint64_t next = version_.load(std::memory_order_relaxed) + 1;
    slots_[next % 2] = progress;
    version_.store(next, std::memory_order_release);
  }

  // For a reader that races with commit().
  Progress snapshot() const {
    for (;;) {
      const std::uint64_t version = version_.load(std::memory_order_acquire);
      const Progress progress = slots_[version % 2];
      std::atomic_thread_fence(std::memory_order_acquire);
      if (version_.load(std::memory_order_relaxed) == version) return progress;
    }
  }

 private:
  std::atomic<std::uint64_t> version_;
  std::array<Progress, 2> slots_;
};

// Precedes each piece in the output buffer.
struct OutputHeader {
  std::uint32_t size;
  PieceKind kind;
};

// What a probe keeps while a replay searches for a position.
struct alignas(64) ProbeState {
  std::array<std::uint8_t, 512> spilled;  // Vector registers, to be compared from memory.
  std::array<std::uint64_t, 256> expected;
  std::uint64_t rax, flags, rsp;
  std::uint64_t costly_tests;  // How many it has made.
};

// Writes to the output are logged in the order in which they happened, so only one address space at
// a time may make them without the supervisor. These are the bits of its word for that.
namespace output_access {
inline constexpr std::uint32_t kGranted = 1;
constexpr std::uint32_t writing(PieceKind channel) { return channel == PieceKind::kStdout ? 2 : 4; }
}  // namespace output_access

enum class RuntimeMode : std::uint32_t { kRecord, kReplay };

struct SharedState {
  GuestAddress running_frame;  // The entry code finds its task here, for want of TLS.
  RuntimeMode mode;
  std::uint32_t records_end;  // On replay, how much of `records` is filled.
  // Once Progress counts this many events, the runtime leaves every call to the supervisor.
  std::atomic<std::uint64_t> event_limit;
  // Set while other tasks may need the turn. Calls that would block are left to the supervisor.
  std::atomic<bool> takes_turns;
  bool is_steady;  // Calls that may meet noise are left to the supervisor.
  std::atomic<std::uint32_t> output_access;
  SlotDistances slots;
  bool passes_on_payloads;  // On replay: all of them go to `output`.
  CommittedProgress progress;
  PlainMappings plain_mappings;
  DescriptorClasses descriptors;
  TaskState task;  // Only the task that has the turn is ever in the runtime.
  ProbeState probe;
  std::array<std::uint8_t, 8192>
      scratch;  // For the arguments of calls that the supervisor injects.
  std::array<std::uint8_t, std::size_t{1} << 20> records;
  std::array<std::uint8_t, std::size_t{512} << 10> output;  // On replay.
};

static_assert(sizeof(SharedState) <= DREC_AREA_END - DREC_SHARED_STATE);
static_assert(offsetof(SharedState, running_frame) == 0);
static_assert(offsetof(TaskState, frame) == offsetof(TaskState, flags) + 8);
static_assert(offsetof(TaskState, frame) % 16 == 0);
static_assert(offsetof(CallRegisters, r10) == DREC_FRAME_R10);
static_assert(offsetof(CallRegisters, rip) == DREC_FRAME_RIP);
static_assert(offsetof(CallFrame, called) == DREC_FRAME_CALLED);
static_assert(offsetof(CallFrame, result) == DREC_FRAME_RESULT);

}  // namespace drec
