#include "replayer/timeline/quiet_spans.h"

#include <algorithm>

namespace drec {
namespace {

constexpr std::size_t kMostSpans = 256;
// A shorter one is run in about the time that it takes to skip it.
constexpr double kLeastWork = 10'000;

}  // namespace

bool QuietSpans::may_stop_at(const Moment& moment, const Leash& leash) {
  return moment.phase != Moment::Phase::kInstruction ||
         std::ranges::binary_search(leash.breakpoints, moment.ip);
}

bool QuietSpans::Span::covers(const Leash& leash) const {
  const auto would_have_stopped = [&](GuestAddress address) {
    const auto own = filters.find(address), wanted = leash.filters.find(address);
    return own == filters.end() || (wanted != leash.filters.end() && *wanted == *own);
  };
  return std::ranges::includes(breakpoints, leash.breakpoints) &&
         std::ranges::all_of(leash.breakpoints, would_have_stopped) &&
         std::ranges::all_of(leash.watchpoints, [&](const Watchpoint& watchpoint) {
           return std::ranges::count(watchpoints, watchpoint) != 0;
         });
}

void QuietSpans::add(const Moment& from, const Moment& to, const Leash& leash) {
  const auto length = [](const Span& span) { return span.to.work() - span.from.work(); };
  if (!spans_.empty()) {
    Span& last = spans_.back();
    if (last.to == from && !may_stop_at(from, leash) && last.breakpoints == leash.breakpoints &&
        last.filters == leash.filters && std::ranges::equal(last.watchpoints, leash.watchpoints)) {
      last.to = to;
      return;
    }
    if (length(last) < kLeastWork) spans_.pop_back();
  }
  if (spans_.size() == kMostSpans) spans_.erase(std::ranges::min_element(spans_, {}, length));
  spans_.push_back({from,
                    to,
                    leash.breakpoints,
                    leash.filters,
                    {leash.watchpoints.begin(), leash.watchpoints.end()}});
}

Moment QuietSpans::last_after(Moment here, const Leash& leash) const {
  for (;;) {
    const auto span = std::ranges::find_if(spans_, [&](const Span& one) {
      return one.from <= here && here < one.to && one.covers(leash);
    });
    if (span == spans_.end()) return here;
    here = span->to;
    if (may_stop_at(here, leash)) return here;
  }
}

Moment QuietSpans::first_before(Moment here, const Leash& leash) const {
  for (;;) {
    const auto span = std::ranges::find_if(spans_, [&](const Span& one) {
      return one.from < here && here <= one.to && one.covers(leash);
    });
    if (span == spans_.end()) return here;
    here = span->from;
    if (may_stop_at(here, leash)) return here;
  }
}

}  // namespace drec
