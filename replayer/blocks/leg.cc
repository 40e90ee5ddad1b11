#include "replayer/blocks/leg.h"

#include <algorithm>

#include "base/error.h"

namespace drec {

using Halt = SiteTrace::Halt;

Result<LegEnd> LegEnd::find(ReplayedSpace& space, const InstrumentedCode& code,
                            GuestAddress slots) {
  // Other code may spin for ever. But a site may have called it to hand in, which takes fewer
  // steps.
  constexpr int kMostStepsOutside = 32;
  LegEnd end;
  GuestAddress address = end.address_ = DREC_TRY(space.host.task().registers()).ip();
  SiteTrace trace = DREC_TRY(SiteTrace::start(space, code, slots));
  for (int outside = 0; outside < kMostStepsOutside;) {
    outside = code.part_at(address) != nullptr ? 0 : outside + 1;
    if (DREC_TRY(trace.run(1, Until::kEmulatedStep)) == Halt::kAtEvent) return end;
    if (!trace.passes().empty()) {
      end.next_pass_ = trace.passes().front();
      return end;
    }
    address = DREC_TRY(space.host.task().registers()).ip();
  }
  end.slot_sum_ = trace.slot_sum();
  return end;
}

Result<bool> trace_leg(SiteTrace& trace, const std::optional<LegEnd>& end, std::uint64_t limit,
                       const std::function<bool(std::span<const SitePass>)>& take) {
  for (;;) {
    if (end && end->is_due_at(trace.slot_sum())) return false;
    const Halt halt = DREC_TRY(trace.run(std::min<std::uint64_t>(limit, SiteTrace::kMostPasses)));
    const std::span<const SitePass> passes = trace.passes();
    const auto cut = std::ranges::find_if(
        passes, [&](const SitePass& pass) { return end && end->lies_before(pass); });
    if (!take({passes.begin(), cut}) || cut != passes.end() || halt == Halt::kAtEvent) return false;
    limit -= passes.size();
    if (limit == 0 && halt == Halt::kFull) return true;
  }
}

}  // namespace drec
