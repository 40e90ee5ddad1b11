// Stops a replayed guest whenever it passes one instruction, the anchor, with all clues holding.
#pragma once

#include <vector>

#include "base/process_maps.h"
#include "replayer/arrival.h"
#include "replayer/search/x86_64/probe_code.h"
#include "replayer/search/x86_64/probe_place.h"

namespace drec {

// Each is slower than the one before, and depends less on what the guest does with its code.
enum class ProbeMethod {
  kJump,        // A jump replaces the anchor. The guest must neither read nor write it.
  kBreakpoint,  // The anchor traps, and leads to a copy of its loop, which must not rewrite itself.
  kEveryPass,   // The anchor traps, and no code is copied.
};

class Probe final : public ClueFilter {
 public:
  // The task stands at the anchor, and may be at the position.
  struct Candidate {};
  // A tick has stopped the task, anywhere.
  struct Tick {};
  // The guest has read or written the jump, so it may no longer do what it did when recorded.
  struct Disturbed {};
  using Finding = std::variant<Candidate, Tick, Disturbed, Arrival>;

  static Result<Probe> place(ReplayedSpace& space, const item::Position& position,
                             std::span<const MapsEntry> maps, ProbeMethod method);

  // From wherever the last finding has left the task.
  Result<Finding> run();

  bool add_clue(const Clue& clue) override;
  Result<> lift() override;

  // Leaves no trace, and the task in the guest's own code.
  Result<> remove();

  std::uint64_t stops() const { return stops_; }
  std::uint64_t costly_tests() const { return state().costly_tests; }

 private:
  // How the original code stops at the anchor, or leads to the probe. With none, the task steps.
  enum class Lure { kNone, kJump, kBreakpoint };

  Probe(ReplayedSpace& space, const item::Position& position, const MapsEntry& code,
        ProbePlace place, ProbeMethod method);

  ProbeState& state() const { return space_.host.runtime().shared().probe; }
  GuestAddress anchor() const { return position_.general.ip(); }
  Range jump_range() const;

  Result<> prepare_to_run();
  Result<> update_code(bool at_anchor);
  void read_code();
  Lure choose_lure(GuestAddress ip) const;
  // False if there is no breakpoint to be had.
  Result<bool> set_lure(Lure lure);
  Result<> write_code(ByteView bytes);
  Result<std::optional<Finding>> interpret(const Stop& stop);

  ReplayedSpace& space_;
  const item::Position& position_;
  MapsEntry mapping_;  // Of the anchor.
  ProbePlace place_;
  ProbeMethod method_;

  std::vector<Clue> clues_;
  LiveInstruction first_;                      // The anchor.
  std::vector<LiveInstruction> instructions_;  // To be copied.
  std::optional<ProbeCode> code_;
  bool can_jump_ = false;

  Lure lure_ = Lure::kNone;
  Bytes replaced_;  // By the jump.
  bool has_breakpoints_ = true;
  bool steps_over_pushf_ = false;
  bool at_tick_ = false;
  std::uint64_t stops_ = 0;
};

// Empty, if there is none.
MapsEntry mapping_at(std::span<const MapsEntry> maps, GuestAddress address);

// Whether the guest could change this code without an event.
bool can_change(const MapsEntry& code);

}  // namespace drec
