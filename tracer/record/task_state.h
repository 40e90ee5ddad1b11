// What the supervisor knows about one task between its stops.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "tracer/control/x86_64/call_filter.h"
#include "tracer/control/x86_64/call_state.h"
#include "tracer/record/address_space.h"
#include "tracer/record/recorder.h"
#include "tracer/record/signal_actions.h"

namespace drec {

struct StoppedGuest;

// How the supervisor runs one call. By default it runs as it is, and its row says all.
struct CallPlan {
  using Conclusion = std::function<Result<>(StoppedGuest& guest, std::int64_t result)>;
  enum class Buffers {
    kAsInRow,
    kOnlyRead,
    kOnlyWritten,
    kHashedBefore,  // The call may change its own payload, so all of that is hashed beforehand.
  };

  // The result of a call that is not to reach the kernel.
  std::optional<std::int64_t> answer{};
  // Runs in place of the guest's call, and yields its result.
  std::optional<Call> substitute{};
  // The substitute only waits. Once it returns, the guest makes its call again.
  bool repeats = false;
  PieceKind payload = PieceKind::kInput;
  Buffers buffers = Buffers::kAsInRow;
  std::vector<Range> further_inputs{};
  // Logs the consequences, behind the call's record. It also runs when a signal comes before or
  // during the call; the result is then an error, and the task must not be made to run.
  Conclusion conclude{};
};

// A task is in one of these four states.

// It runs its own code, or the runtime.
struct InGuest {};

// It is at the gate, in a call that the supervisor records.
struct InCall {
  CallSite site;
  const Row* row = nullptr;
  OpenRecord record{};
  Bytes begun{};  // The part of the record that was made before the call.
  CallPlan plan{};
  bool trapped = false;  // It came from a `syscall` instruction, not through the runtime.
  // The kernel will restart the call, unless a handler runs first.
  std::optional<std::int64_t> interruption{};
};

// The kernel is building the frame for a signal's handler.
struct EnteringHandler {
  int signal = 0;
  GuestAddress stack_pointer;
};

// It has a new address space, and is about to leave the exec call.
struct Execing {};

using Activity = std::variant<InGuest, InCall, EnteringHandler, Execing>;

struct RecordedTask {
  LiveTid tid{};
  Activity activity;
  std::shared_ptr<AddressSpace> space;
  SignalActions signal_actions;
  bool dumpable = true;  // As the guest believes. The kernel's flag would lock drec out.
  std::optional<FilteredCalls> filter{};
};

// A task at a stop, with all that it takes to handle the stop.
struct StoppedGuest {
  Recorder& recorder;
  RecordedTask& task;
  AddressSpace& space;
  StoppedTask& stopped;

  SignalSet& blocked_signals() const { return space.runtime.shared().task.blocked_signals; }
  DescriptorClasses& descriptors() const { return space.runtime.shared().descriptors; }
};

}  // namespace drec
