// A probe's machine code: a filter that tests clues, then a copy of the guest's code from the
// anchor on. The copy's own loops lead back to the filter, and all other ways to the original.
#pragma once

#include <map>
#include <span>

#include "base/x86_64/registers.h"
#include "drec/result.h"
#include "preload/shared_state.h"
#include "replayer/search/clue.h"
#include "tracer/control/code/x86_64/live_code.h"

namespace drec {

inline constexpr std::size_t kMostCopiedInstructions = 96;
inline constexpr std::uint64_t kMostProbeBytes = 4 * kPageSize;

struct ProbeCode {
  Bytes bytes;
  // If all clues hold, the task traps with this ip. Its other registers are as at the anchor, but
  // for arithmetic flags that nothing will read.
  GuestAddress trap{};
  // Where each instruction's copy lies. The anchor's comes after the filter.
  std::map<GuestAddress, GuestAddress> copies{};
};

// The code is entered at `origin`. `instructions` starts with the anchor, unless it is empty: the
// code then traps at once. `clues` are tested in their order. Fills in `state`, which the code
// reads.
Result<ProbeCode> assemble_probe(GuestAddress origin, std::vector<LiveInstruction> instructions,
                                 std::span<const Clue> clues, const Registers& wanted,
                                 ProbeState& state);

// Whether the anchor is a `rep` instruction that has yet to reach the wanted count.
bool has_rounds_before(const LiveInstruction& anchor, const Registers& now,
                       const Registers& wanted);

}  // namespace drec
