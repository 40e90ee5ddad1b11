// Replaying a run of system calls: in the runtime where the guest's sites lead there, and
// otherwise in the supervisor.
#pragma once

#include "replayer/observer.h"
#include "replayer/output_pump.h"
#include "replayer/replayed_space.h"

namespace drec {

struct CallsSetting {
  OutputPump& output;
  bool fast_path = true;
  ReplayObserver* watcher = nullptr;  // It sees each call.
  std::function<void(ByteView)> on_payload{};
};

// Leaves the task just past the last call, having run no further instruction.
Result<Comparison> replay_calls(ReplayedSpace& space, const item::Calls& calls,
                                std::uint64_t first_event, const CallsSetting& setting);

// Leaves the task in the call, which its next replay_calls() finishes. `event` is the next one.
Result<Comparison> enter_call(ReplayedSpace& space, const item::EnterCall& entry,
                              std::uint64_t event);

}  // namespace drec
