// What the supervisor knows about one task between its stops.
#pragma once

#include <memory>
#include <optional>
#include <random>
#include <string>
#include <variant>
#include <vector>

#include "tracer/control/x86_64/call_filter.h"
#include "tracer/record/address_space.h"
#include "tracer/record/guest_filters/guest_filter.h"
#include "tracer/record/in_call.h"
#include "tracer/record/perturb/task_sight.h"
#include "tracer/record/positions/approach.h"
#include "tracer/record/recorder.h"
#include "tracer/record/signals/signal_actions.h"
#include "tracer/record/signals/signal_storm.h"

namespace drec {

struct ChaosTask;
struct SteadyTask;

// A task is InCall, or in one of these five states.

// It runs its own code, or the runtime.
struct InGuest {};

// The kernel is building the frame for a signal's handler.
struct EnteringHandler {
  int signal = 0;
  Registers interrupted{};
};

// It has a new address space, by exec or by fork, that drec has yet to take hold of.
struct Starting {
  StreamId stream{};
  std::optional<item::After> origin;
};

// Its log is complete but for the exit, and it is about to die.
struct Ended {};

// It is past its last stop.
struct Gone {};

using Activity = std::variant<InGuest, InCall, EnteringHandler, Starting, Ended, Gone>;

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

// It is delivered before the task runs on, even if it is blocked or ignored.
struct ForcedSignal {
  siginfo_t info;
  bool is_fatal = false;  // Even if it has a handler.
};

// Another guest has attached to the task, which does not get the turn meanwhile.
struct GuestTracer {
  RecordedTask* task = nullptr;
  pid_t known_as = 0;  // To that guest.
  bool has_seen_stop = false;
};

// As a task knows itself. See task_ids.h.
struct InnerId {
  bool operator==(const InnerId&) const = default;

  std::string pid_namespace;
  pid_t id = 0;
};

// A stopped task that waits for the turn, and the stop that is then to be handled.
struct Parked {
  StoppedTask task;
  std::optional<Stop> stop{};
};

struct Process {
  explicit Process(LiveTid id) : pid(id) {}

  LiveTid pid;
  std::set<RecordedTask*> threads;
  unsigned threads_ever = 0;
  bool is_stopped = false;  // By job control.
  bool is_dying = false;
  // What is to be logged once its dying threads are gone. See departures.h.
  std::vector<GuestAddress> exit_futexes;
  bool has_unseen_stores = false;
  bool has_traced = false;  // One of its tasks has attached to another.
};

constexpr RecordedTid recorded(LiveTid tid) { return RecordedTid{raw(tid)}; }

struct RecordedTask {
  bool can_take_signal() const {
    return std::holds_alternative<InGuest>(activity) || std::holds_alternative<InCall>(activity);
  }
  bool is_stepping() const {
    return held ? held->approach.is_stepping() : preemption && preemption->is_stepping();
  }
  bool is_to_step() const { return is_stepping() || passing_breakpoint || steps_to_pause; }
  void interrupt();
  void note_stop(const Stop& stop);

  LiveTid tid{};
  std::shared_ptr<Process> process;
  std::shared_ptr<AddressSpace> space{};  // Before all that holds its spare memory.
  Activity activity;

  // As the kernel keeps them.
  std::shared_ptr<SignalActions> signal_actions{};
  std::shared_ptr<DescriptorTable> descriptors{};
  SignalSet saved_mask = 0;  // While it has the turn, the runtime keeps its mask.
  GuestAddress clear_tid{};
  std::optional<FilteredCalls> filter{};
  std::optional<InnerId> inner_id{};  // Read when first needed.

  // As the kernel would keep them.
  std::shared_ptr<const GuestFilter> guest_filter{};
  std::optional<ForcedSignal> forced_signal{};
  std::optional<GuestTracer> tracer{};

  std::optional<HeldSignal> held{};
  std::optional<Respite> respite{};
  SignalStorm storm{};
  std::minstd_rand chance{};
  std::shared_ptr<SteadyTask> steady{};  // Null unless the recording is steady.

  // See perturb/.
  TaskPath path{};
  std::uint64_t children = 0;
  unsigned thread_number = 0;
  std::optional<GuestAddress> passing_breakpoint{};  // It has stopped there, and is to step over.

  // See chaos/.
  std::shared_ptr<ChaosTask> chaos{};
  bool steps_to_pause = false;
  bool is_paused = false;  // It does not get the turn.

  // See turns.h.
  std::optional<Parked> parked{};
  std::optional<Domain::Clock::time_point> idle_from{};  // The turn can be taken as it is.
  std::optional<Approach> preemption{};
  bool owes_group_stop = false;
  // New registers reach the kernel only as the task is resumed. If it is killed before, its last
  // stop shows older ones, perhaps inside the runtime, whose frame is not its own any more.
  bool may_own_runtime_frame = false;
  SpareMemory::Piece call_memory{};
  unsigned times_passed = 0;  // In a row. See pass_time().

  bool interrupted = false;  // It has been asked to stop, and has yet to.
  // A request that found it stopped already takes effect later, and may wake a call.
  unsigned stops_in_doubt = 0;
};

// A task at a stop, with all that it takes to handle the stop.
struct StoppedGuest {
  Recorder& recorder;
  RecordedTask& task;
  AddressSpace& space;
  StoppedTask& stopped;

  // Puts an argument of the task's own call where it lasts while other tasks run.
  GuestAddress place_for_call(ByteView bytes, std::size_t offset = 0) const;
  GuestAddress call_memory() const;

  SignalSet& blocked_signals() const { return space.runtime.shared().task.blocked_signals; }
  DescriptorClasses& descriptors() const { return space.runtime.shared().descriptors; }
};

}  // namespace drec
