// A copy of a paused task's stack. Unwinding is slow, and is left to the few runs that fail.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "drec/replay.h"
#include "tracer/record/perturb/task_sight.h"

namespace drec::hunting {

// By path, so that the stacks of one run share them.
using OpenFiles = std::map<std::string, std::shared_ptr<const Descriptor>>;

class FrozenStack final : public MemoryReader {
 public:
  FrozenStack(const TaskSight& task, OpenFiles& open_files);

  int pid() const { return pid_; }
  unsigned thread_number() const { return thread_number_; }
  const std::string& program() const { return program_; }

  std::vector<StackFrame> unwind() const;
  // The function at another address of its process, behind those that were inlined there.
  std::vector<StackFrame> frames_at(GuestAddress address) const;

  std::size_t read_some(GuestAddress address, MutableByteView out) const override;

 private:
  struct Copy {
    Copy(const MemoryReader& memory, Range range);

    GuestAddress start;
    Bytes bytes;
  };

  int pid_;
  unsigned thread_number_;
  std::string program_;
  Registers registers_;
  Copy stack_;
  Copy code_;  // It may be in no file.
  std::vector<LoadedFile> files_;
  std::vector<std::shared_ptr<const Descriptor>> descriptors_;
};

}  // namespace drec::hunting
