// Going through the physical frames of a stack, from the innermost on.
#pragma once

#include <span>

#include "replayer/inspect/frame.h"
#include "replayer/inspect/modules.h"

namespace drec {

class StackWalk {
 public:
  StackWalk(const Registers& registers, const MemoryReader& memory,
            std::span<const LoadedFile> files, Modules& modules);

  const Frame& frame() const { return frame_; }
  const Site& site() const { return *site_; }

  // False if there is none. A damaged stack may lead in a circle.
  bool go_to_caller();

 private:
  void enter(const Frame& frame);

  const MemoryReader& memory_;
  std::span<const LoadedFile> files_;
  Modules& modules_;
  Frame frame_;
  const Site* site_ = nullptr;
  bool is_restorer_ = false;
  std::map<GuestAddress, bool> restorers_;  // Deep recursion asks about the same code again.
};

}  // namespace drec
