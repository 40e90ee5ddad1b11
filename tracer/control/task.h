// Traced tasks. Only the thread that launched one may use it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "base/bytes.h"
#include "base/ids.h"
#include "base/x86_64/registers.h"
#include "drec/result.h"
#include "tracer/control/stop.h"

namespace drec {

// Signals and exec always stop a task. This is what else does.
enum class Until {
  kSignal,
  kSyscall,          // At its entry and at its exit.
  kEmulatedSyscall,  // At its entry; the kernel then skips it.
  kStep,
  kEmulatedStep,  // Either of the last two.
  kContinued,     // For a GroupStop: the task stays stopped until SIGCONT.
};

// Bit N-1 stands for signal N.
using SignalSet = std::uint64_t;
constexpr SignalSet signal_bit(int number) { return SignalSet{1} << (number - 1); }

// To raise one of these while it is blocked, the kernel unblocks it and resets its handler.
inline constexpr SignalSet kTrapSignals = signal_bit(SIGSEGV) | signal_bit(SIGBUS) |
                                          signal_bit(SIGFPE) | signal_bit(SIGILL) |
                                          signal_bit(SIGTRAP) | signal_bit(SIGSYS);

class RunningTask {
 public:
  explicit RunningTask(LiveTid tid, bool leads_threads = false)
      : tid_(tid), leads_threads_(leads_threads) {}
  LiveTid tid() const { return tid_; }

  // Makes it stop: as Interrupted, unless it stops for another reason first. This cuts short a call
  // that it is blocked in.
  void interrupt() const;

  // For a task that was killed, whose Exiting stop may have been reported already.
  void let_go_if_exiting() const;

  // The kernel reports neither, so these poll. Each is for a task that is about to get there.
  void wait_until_asleep_or_stopped() const { wait_until_state("St"); }
  void wait_until_dead() const { wait_until_state(""); }

 private:
  friend class Waiter;

  char state() const;
  void wait_until_state(std::string_view states) const;

  LiveTid tid_;
  bool leads_threads_;
};

// SIGKILL can end a stop at any moment, so every operation can fail. See was_killed().
class [[nodiscard]] StoppedTask {
 public:
  StoppedTask(StoppedTask&&) = default;
  StoppedTask& operator=(StoppedTask&&) = default;

  LiveTid tid() const { return tid_; }

  // Read once a stop, and written back on resuming.
  Result<Registers> registers();
  void set_registers(const Registers& registers);

  // One of the kernel's NT_* sets, or its first `size` bytes.
  Result<Bytes> register_set(int set, std::uint64_t size) const;

  Result<SignalSet> blocked_signals() const;
  Result<> set_blocked_signals(SignalSet signals) const;

  // Whether it can be resumed with a signal: at a SignalArrived, but for a handler's entry.
  bool is_at_signal() const { return is_at_signal_; }
  // At such a stop: what the guest is to be told of the signal that it is resumed with.
  Result<> set_signal_info(const siginfo_t& info) const;

  // If so, its death is still to be waited for, and what was read from it may be incomplete.
  bool was_killed() const;

  // The death of such a task is not reported until the others are reaped, so it cannot be waited
  // for.
  void note_that_it_leads_threads() { leads_threads_ = true; }

  Result<RunningTask> resume(Until until, int signal = 0) &&;

 private:
  friend class Waiter;  // Only a wait status proves that a task has stopped.
  explicit StoppedTask(LiveTid tid) : tid_(tid) {}

  LiveTid tid_;
  std::optional<Registers> registers_;
  bool registers_changed_ = false;
  bool is_at_signal_ = false;
  bool leads_threads_ = false;
};

struct TaskStopped {
  StoppedTask task;
  Stop stop;
};

// The first thread of a process dies last, with the status of the whole.
struct TaskDied {
  LiveTid tid;
  bool killed = false;
  int code = 0;  // The exit status, or the signal.
};

using TaskChange = std::variant<TaskStopped, TaskDied>;

inline LiveTid tid_of(const TaskChange& change) {
  const auto* stopped = std::get_if<TaskStopped>(&change);
  return stopped != nullptr ? stopped->task.tid() : std::get<TaskDied>(change).tid;
}

// It never sees the children of other threads, so the host program and other recordings keep
// theirs.
class Waiter {
 public:
  // These two report each change once, and reap the dead.
  static Result<TaskChange> wait_for_any();
  static Result<std::optional<TaskChange>> look_for_any();

  // This leaves the change to be reported again, unless the task is resumed.
  static Result<TaskChange> wait_for(RunningTask task);

  // For a task that has no reason to die: its death is an error.
  static Result<TaskStopped> wait_for_stop(RunningTask task);

 private:
  static Result<std::optional<TaskChange>> wait(std::optional<LiveTid> tid, int options);
};

}  // namespace drec
