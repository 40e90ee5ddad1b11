// Which watchpoint an access sets off.
#pragma once

#include <optional>
#include <span>

#include "logformat/decoded_call.h"
#include "replayer/timeline/timeline.h"
#include "replayer/timeline/x86_64/guest_instruction.h"
#include "tracer/control/remote_memory.h"

namespace drec {

using Watchpoints = std::span<const Watchpoint>;

std::optional<Watchpoint> first_hit(Watchpoints watchpoints, std::span<const Access> accesses);
// By what the kernel read or wrote.
std::optional<Watchpoint> first_hit(Watchpoints watchpoints, const DecodedCall& call);

// For writes that show only by their effect.
class WatchedValues {
 public:
  WatchedValues(Watchpoints watchpoints, const RemoteMemory& memory);

  std::optional<Watchpoint> first_changed(const RemoteMemory& memory) const;

 private:
  std::vector<std::pair<Watchpoint, std::uint64_t>> hashes_;
};

}  // namespace drec
