// Naming calls by their stacks, alike in every run and on every machine.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <tuple>
#include <vector>

#include "replayer/inspect/modules.h"
#include "tracer/record/faults/fault_policy.h"

namespace drec::exploring {

struct CallStack {
  std::vector<StackFrame> frames;
  std::optional<std::size_t> own_frame;
  // Names the program's own call, however the C library goes about it.
  std::uint64_t place = 0;
  // The call is a sanitizer's own, or a static program's loader's.
  bool is_exempt = false;
};

// A run's copy of the sandbox, and the sandbox.
struct Relocation {
  std::filesystem::path copy;
  std::filesystem::path original;
};

// Reading a library's debug information takes longer than many runs, so all runs share this. For
// any thread.
class CallStacks {
 public:
  // The same object for equal stacks. How often a recursion has gone round makes no difference.
  const CallStack& of(const TaskSight& task, const Occasion& occasion, const Relocation& moved);

 private:
  // Its path, size and time of change. Each copy of the sandbox has other inodes.
  using FileVersion = std::tuple<std::string, off_t, std::time_t, long>;

  std::vector<LoadedFile> lasting_code(const TaskSight& task, const Relocation& moved);

  std::mutex mutex_;
  std::map<FileVersion, Descriptor> files_;
  Modules modules_;
  std::map<std::uint64_t, CallStack> stacks_;
};

}  // namespace drec::exploring
