// Starting a process under ptrace.
#pragma once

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
  Child(Child&& other) noexcept : pid_(std::exchange(other.pid_, std::nullopt)) {}
  Child& operator=(Child&& other) noexcept {
    std::swap(pid_, other.pid_);
    return *this;
  }
  ~Child();

  LiveTid pid() const { return *pid_; }
  void kill() const;  // From any thread.

 private:
  std::optional<LiveTid> pid_;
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
  bool stops_at_exit = false;
};

struct Launched {
  Child child;
  StoppedTask task;  // At the exit of its exec call, before its first instruction.
};

// From here on, reading the time-stamp counter faults in the process and in all that it executes.
Result<Launched> launch(const LaunchOptions& options);

}  // namespace drec
