// Starting a process under ptrace.
#pragma once

#include <atomic>
#include <csignal>
#include <string>
#include <vector>

#include "drec/record.h"
#include "tracer/control/task.h"

namespace drec {

// A traced process. It is killed and reaped with its owner, and killed with the launching thread.
class Child {
 public:
  explicit Child(LiveTid pid) : pid_(pid) {}
  Child(Child&& other) noexcept : pid_(other.pid_), exists_(other.exists_.exchange(false)) {}
  Child& operator=(Child&& other) noexcept {
    std::swap(pid_, other.pid_);
    exists_ = other.exists_.exchange(exists_);
    return *this;
  }
  ~Child();

  LiveTid pid() const { return pid_; }
  void kill() const;  // From any thread.
  void note_reaped() { exists_ = false; }

 private:
  LiveTid pid_;
  std::atomic<bool> exists_ = true;
};

struct LaunchOptions {
  std::string program;
  std::vector<std::string> arguments;
  std::vector<std::string> environment{};
  std::string directory{};
  StandardDescriptors descriptors{};
  sigset_t blocked_signals{};
  // In a session of its own, out of the terminal's reach, with no descriptor but its input.
  bool isolated = false;
  // In a session of its own, so that no signal to a group passes between it and this process.
  bool detached = false;
  // Its offspring are traced too, and all stop when they exit.
  bool follows_tree = false;
  // Without address randomisation, if the system allows that.
  bool fixes_layout = false;
};

struct Launched {
  Child child;
  StoppedTask task;  // At the exit of its exec call, before its first instruction.
};

// From here on, reading the time-stamp counter faults in the process and in all that it executes.
Result<Launched> launch(const LaunchOptions& options);

}  // namespace drec
