// A leg is one run of a replayed task: from where it stands to its next event or position.
#pragma once

#include <functional>
#include <optional>

#include "replayer/blocks/site_trace.h"

namespace drec {

// A traced task runs past a position, since only a search could stop it there. Instead the trace is
// cut where the hashes have the values that they had there. They change at every site.
class LegEnd {
 public:
  // The task stands at the position. This spoils the host.
  static Result<LegEnd> find(ReplayedSpace& space, const InstrumentedCode& code,
                             GuestAddress slots);

  GuestAddress address() const { return address_; }
  bool lies_before(const SitePass& pass) const {
    return next_pass_ ? pass == *next_pass_ : pass.slot_sum == slot_sum_;
  }
  // Whether a task with this sum has passed its last site.
  bool is_due_at(std::uint64_t slot_sum) const { return slot_sum == slot_sum_; }

 private:
  GuestAddress address_;
  // One of these, unless an event follows at once.
  std::optional<SitePass> next_pass_;
  std::optional<std::uint64_t> slot_sum_;
};

// Gives the leg's passes in batches, until `take` returns false. The task is left about to note
// pass `limit`, counted from 0, if it gets there. Returns whether it did.
Result<bool> trace_leg(SiteTrace& trace, const std::optional<LegEnd>& end, std::uint64_t limit,
                       const std::function<bool(std::span<const SitePass>)>& take);

}  // namespace drec
