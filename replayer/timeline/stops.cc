#include "replayer/timeline/stops.h"

#include "base/error.h"
#include "replayer/timeline/guest_view.h"

namespace drec {

Leash Stops::leash() const {
  Leash leash{.watchpoints = watchpoints};
  constexpr std::size_t kMostFilters = 64;  // The code cache keeps room for only so much.
  for (const auto& [address, breakpoint] : breakpoints) {
    leash.breakpoints.push_back(address);
    if (!breakpoint.filter.empty() && leash.filters.size() < kMostFilters) {
      leash.filters[address] = breakpoint.filter;
    }
  }
  return leash;
}

bool Stops::is_at_breakpoint(const Playhead& playhead) const {
  return playhead.now().phase == Moment::Phase::kInstruction &&
         breakpoints.contains(playhead.now().ip);
}

Result<bool> Stops::halts_at_breakpoint(const Playhead& playhead) const {
  const GuestView view{playhead};
  const Registers registers = DREC_TRY(view.registers(playhead.space().state.tasks.tid()));
  const auto breakpoint = breakpoints.find(registers.ip());
  return breakpoint != breakpoints.end() &&
         (!breakpoint->second.condition || breakpoint->second.condition(registers, view));
}

Result<std::optional<Halt>> Stops::halt_at(const Playhead& playhead) const {
  if (is_at_breakpoint(playhead) && DREC_TRY(halts_at_breakpoint(playhead))) {
    return std::optional<Halt>{halt::Breakpoint{}};
  }
  if (playhead.now().phase == Moment::Phase::kSignal &&
      (passed_signals & signal_bit(playhead.signal()->number)) == 0) {
    return std::optional{halt_for(*playhead.signal())};
  }
  return {std::nullopt};
}

Halt halt_for(const item::Signal& signal) {
  return halt::Signal{signal.number, signal.code, signal.address};
}

}  // namespace drec
