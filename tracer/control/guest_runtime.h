// The supervisor's hold on the runtime of one address space.
#pragma once

#include <memory>
#include <optional>

#include "base/mapping.h"
#include "preload/shared_state.h"
#include "tracer/control/remote_memory.h"
#include "tracer/control/task.h"
#include "tracer/control/x86_64/call_state.h"

namespace drec {

// A call that a stop found inside the runtime.
struct CallInRuntime {
  CallSite site;
  std::optional<std::int64_t> result;  // If the kernel has run it. It may be a restart code.
  bool committed = false;              // If so, all that is left is to return to the site.
};

class GuestRuntime {
 public:
  // Maps the runtime into a task that has just executed a program. It starts out leaving every
  // call to the supervisor.
  static Result<GuestRuntime> load(StoppedTask& task, const RemoteMemory& memory, RuntimeMode mode);
  // The same for a task that has just been forked, and still shares its parent's state. It does not
  // write there, so the parent may be running.
  static Result<GuestRuntime> load_anew(StoppedTask& fork, RuntimeMode mode);

  // The guest can overwrite all of it: check each offset before use.
  SharedState& shared() const;

  // Puts the argument of an injected call where the guest can reach it.
  GuestAddress place_in_scratch(ByteView bytes, std::size_t offset = 0) const;
  static GuestAddress scratch_address();

  // Nothing, if the task is outside the runtime.
  std::optional<CallInRuntime> find_call(const Registers& registers) const;

 private:
  explicit GuestRuntime(Mapping area) : area_(std::make_shared<Mapping>(std::move(area))) {}
  static GuestRuntime start(Mapping area, RuntimeMode mode);

  std::shared_ptr<Mapping> area_;  // A fork of the task shares it.
};

}  // namespace drec
