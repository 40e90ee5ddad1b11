// What the supervisor knows about one task between its stops.
#pragma once

#include <memory>
#include <optional>
#include <random>
#include <variant>
#include <vector>

#include "tracer/control/x86_64/call_filter.h"
#include "tracer/record/address_space.h"
#include "tracer/record/in_call.h"
#include "tracer/record/positions/approach.h"
#include "tracer/record/recorder.h"
#include "tracer/record/signals/signal_actions.h"
#include "tracer/record/signals/signal_storm.h"

namespace drec {

// A task is InCall, or in one of these four states.

// It runs its own code, or the runtime.
struct InGuest {};

// The kernel is building the frame for a signal's handler.
struct EnteringHandler {
  int signal = 0;
  Registers interrupted{};
};

// It has a new address space, and is about to leave the exec call.
struct Execing {};

// Its log is complete but for the exit, and it is about to die.
struct Ended {};

using Activity = std::variant<InGuest, InCall, EnteringHandler, Execing, Ended>;

// See signal_hold.h. A task has at most one of these two.

struct HeldSignal {
  siginfo_t info;
  Approach approach;
  std::vector<siginfo_t> later{};  // Those that came meanwhile and were not blocked.
};

struct Respite {
  SignalSet signals = 0;
  std::chrono::steady_clock::time_point end;
};

struct RecordedTask {
  LiveTid tid{};
  Activity activity;
  std::shared_ptr<AddressSpace> space;
  SignalActions signal_actions;
  bool dumpable = true;  // As the guest believes. The kernel's flag would lock drec out.
  std::optional<FilteredCalls> filter{};
  std::optional<HeldSignal> held{};
  std::optional<Respite> respite{};
  SignalStorm storm{};
  std::minstd_rand chance{};
  bool interrupted = false;  // It has been asked to stop, and has yet to.
  bool stopped_by_signal = false;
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
