// What the supervisor knows about one task between its stops.
#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "tracer/control/x86_64/call_filter.h"
#include "tracer/record/address_space.h"
#include "tracer/record/in_call.h"
#include "tracer/record/recorder.h"
#include "tracer/record/signal_actions.h"

namespace drec {

// A task is InCall, or in one of these three states.

// It runs its own code, or the runtime.
struct InGuest {};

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
