// Traps in a guest's read-only code, at which the recorder may perturb it.
//
// They are in no log, and the supervisor's own reads do not show them. A guest that reads one as
// data makes a replay diverge.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "drec/result.h"
#include "tracer/control/remote_memory.h"

namespace drec {

struct Breakpoint {
  enum class Use : std::uint8_t { kChaos, kAllocation, kProgramEntry };

  Use use = Use::kChaos;
  std::uint64_t label = 0;  // Whatever its user needs to know of the place.
};

class Breakpoints {
 public:
  explicit Breakpoints(RemoteMemory& memory) : memory_(memory) {}

  // A fork has the parent's.
  void inherit(const Breakpoints& parent);

  // Does nothing if there is one, or if the code there does not start with `expected`.
  Result<> plant(GuestAddress address, std::uint8_t expected, Breakpoint breakpoint);
  Result<> remove(Range range);
  const Breakpoint* at(GuestAddress address) const;

  // For one step of the task that has the turn, which is followed by put_back().
  Result<> lift(GuestAddress address);
  Result<> put_back();

 private:
  Result<> store(GuestAddress address, std::uint8_t byte) const;

  RemoteMemory& memory_;
  std::map<GuestAddress, Breakpoint> planted_;
  std::optional<GuestAddress> lifted_;
};

}  // namespace drec
