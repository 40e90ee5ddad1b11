#include "replayer/inspect/stack.h"

#include <algorithm>

#include "replayer/inspect/stack_walk.h"

namespace drec {

std::vector<StackFrame> unwind_stack(const Registers& registers, const MemoryReader& memory,
                                     std::span<const LoadedFile> files) {
  Modules modules;
  StackWalk walk{registers, memory, files, modules};
  std::vector<StackFrame> stack;
  do {
    stack.insert(stack.end(), walk.site().frames.begin(), walk.site().frames.end());
  } while (stack.size() < kMaxStackFrames && walk.go_to_caller());
  stack.resize(std::min(stack.size(), kMaxStackFrames));
  return stack;
}

}  // namespace drec
