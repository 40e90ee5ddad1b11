// What a user wants a move to halt at.
#pragma once

#include <map>
#include <vector>

#include "replayer/timeline/playhead.h"

namespace drec {

struct Stops {
  Leash leash() const;
  // Whether the playhead's thread stands at a breakpoint, and whether that halts it.
  bool is_at_breakpoint(const Playhead& playhead) const;
  Result<bool> halts_at_breakpoint(const Playhead& playhead) const;
  // That, or the signal that it is about to get.
  Result<std::optional<Halt>> halt_at(const Playhead& playhead) const;

  struct Breakpoint {
    BreakCondition condition;
    Bytes filter;
  };
  std::map<GuestAddress, Breakpoint> breakpoints;
  std::vector<Watchpoint> watchpoints;
  std::uint64_t passed_signals = 0;
  std::uint64_t skipped_handlers = 0;
};

Halt halt_for(const item::Signal& signal);

// A move's result, and whom it concerns.
struct Outcome {
  Halt halt;
  RecordedTid thread{};
  bool hides_signal = false;  // One has come at the same moment, or the end has.
};

}  // namespace drec
