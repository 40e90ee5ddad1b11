// What those who perturb a recording can see of a task.
#pragma once

#include <cstdint>
#include <vector>

#include "base/ids.h"
#include "base/loaded_file.h"
#include "base/memory_reader.h"
#include "base/x86_64/registers.h"

namespace drec {

struct StoppedGuest;

// Names a task by its place in the tree of tasks, so that another run has it under the same name.
enum class TaskPath : std::uint64_t {};

// Valid while the task stands there.
class TaskSight {
 public:
  TaskSight(const StoppedGuest& guest, const Registers& registers)
      : guest_(guest), registers_(registers) {}

  TaskPath path() const;
  LiveTid pid() const;
  LiveTid tid() const;
  unsigned thread_number() const;  // From 1, in the order in which its process made them.

  const Registers& registers() const { return registers_; }
  const MemoryReader& memory() const;
  std::vector<LoadedFile> files() const;  // In order of address.

 private:
  const StoppedGuest& guest_;
  Registers registers_;
};

}  // namespace drec
