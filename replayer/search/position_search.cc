#include "replayer/search/position_search.h"

#include <array>
#include <utility>

#include "base/error.h"
#include "replayer/checkpoint.h"
#include "replayer/search/candidate_judge.h"
#include "replayer/search/probe.h"
#include "replayer/search/search_budget.h"
#include "replayer/search/x86_64/register_clues.h"
#include "tracer/control/x86_64/xsave.h"

namespace drec {
namespace {

using Ruling = CandidateJudge::Ruling;

bool is_checkpoint_likely_to_pay(const ReplayedSpace& space, const item::Position& position,
                                 bool code_can_change) {
  constexpr std::uint64_t kShortSearch = 50'000'000;  // In nanoseconds.
  if (!code_can_change && position.nanoseconds < kShortSearch) return false;
  // A fork, and the faults that follow it, then take a few percent of the search.
  const std::uint64_t affordable_bytes = position.nanoseconds / 4;
  constexpr std::uint64_t kSmallProcess = std::uint64_t{32} << 20;
  const Result<std::uint64_t> resident = resident_bytes(space.host.tid());
  return resident && *resident < affordable_bytes + (code_can_change ? kSmallProcess : 0);
}

class PositionSearch {
 public:
  PositionSearch(ReplayedSpace& space, const item::Position& position, std::uint64_t event)
      : space_(space), position_(position), event_(event) {}

  // Every attempt ends only at the recorded registers and digest.
  Result<SearchResult> run(Checkpoints checkpoints) {
    if (DREC_TRY(stands_there())) {
      arrive_at(space_, position_);
      return SearchResult{};
    }
    maps_ = DREC_TRY(read_maps(space_.host.tid()));
    code_can_change_ = can_change(mapping_at(maps_, position_.general.ip()));
    std::optional<Checkpoint> start;
    const bool wants_checkpoint = checkpoints == Checkpoints::kAlways ||
                                  is_checkpoint_likely_to_pay(space_, position_, code_can_change_);
    if (wants_checkpoint) {
      // A limit on processes may forbid it, and most searches need none.
      if (Result<Checkpoint> taken = Checkpoint::take(space_)) start.emplace(*std::move(taken));
    }

    std::array methods{ProbeMethod::kJump, ProbeMethod::kBreakpoint, ProbeMethod::kEveryPass};
    const GuestAddress page = position_.general.ip().page_start();
    if (start && space_.pages_that_upset_jumps.contains(page)) std::swap(methods[0], methods[1]);

    Comparison failed = DREC_TRY(attempt(methods[0]));
    for (const ProbeMethod method : std::span{methods}.subspan(1)) {
      if (!failed || !start) break;
      const bool ended_early = std::exchange(disturbed_, false);
      DREC_TRY(start->restore(space_));
      Comparison again = DREC_TRY(attempt(method));
      if (!again && !ended_early && method == ProbeMethod::kBreakpoint) {
        space_.pages_that_upset_jumps.insert(page);
      }
      if (!again || ended_early) failed = std::move(again);
    }
    return SearchResult{failed, failed && !wants_checkpoint};
  }

 private:
  // As a task does that was switched away again before it had run. That needs no probe.
  Result<bool> stands_there() {
    StoppedTask& task = space_.host.task();
    const Registers registers = DREC_TRY(task.registers());
    if (registers.ip() != position_.general.ip() ||
        first_difference(registers, position_.general) ||
        first_difference(DREC_TRY(read_extended_registers(task)), position_.extended)) {
      return false;
    }
    DREC_TRY(space_.update_digest());
    return space_.digest.low() == position_.low && space_.digest.high() == position_.high;
  }

  Result<Comparison> attempt(ProbeMethod method) {
    Probe probe = DREC_TRY(Probe::place(space_, position_, maps_, method));
    CandidateJudge judge{space_, position_, probe};
    const bool is_patient = method == ProbeMethod::kJump || code_can_change_;
    const SearchBudget budget{space_.host.tid(), position_.nanoseconds, is_patient};
    const std::optional<std::string> instead = DREC_TRY(follow(probe, judge, budget));
    DREC_TRY(probe.remove());
    if (!instead) {
      arrive_at(space_, position_);
      return Comparison{};
    }
    return Comparison{judge.mismatch(event_, *instead)};
  }

  // What the guest did in place of reaching the position.
  Result<std::optional<std::string>> follow(Probe& probe, CandidateJudge& judge,
                                            const SearchBudget& budget) {
    using Instead = std::optional<std::string>;
    const bool starts_there =
        DREC_TRY(space_.host.task().registers()).ip() == position_.general.ip();
    Probe::Finding finding = starts_there ? Probe::Candidate{} : DREC_TRY(probe.run());
    for (;; finding = DREC_TRY(probe.run())) {
      if (const auto* arrival = std::get_if<Arrival>(&finding)) {
        return Instead{describe(*arrival, space_.host.memory())};
      }
      if (std::holds_alternative<Probe::Disturbed>(finding)) {
        disturbed_ = true;
        return Instead{"an access to the instruction there"};
      }
      if (std::holds_alternative<Probe::Candidate>(finding)) {
        const Ruling ruling = DREC_TRY(judge.judge());
        if (ruling == Ruling::kFound) return Instead{};
        if (ruling == Ruling::kNever) return Instead{"an endless loop"};
      }
      if (budget.is_spent(probe.stops(), probe.costly_tests())) {
        return Instead{"no such state, in many times the recorded time"};
      }
    }
  }

  ReplayedSpace& space_;
  const item::Position& position_;
  std::uint64_t event_;
  std::vector<MapsEntry> maps_;
  bool code_can_change_ = false;
  bool disturbed_ = false;
};

}  // namespace

Result<SearchResult> run_to_position(ReplayedSpace& space, const item::Position& position,
                                     std::uint64_t event, Checkpoints checkpoints) {
  space.begin_search();
  Result<SearchResult> result = PositionSearch{space, position, event}.run(checkpoints);
  space.end_search();
  return result;
}

}  // namespace drec
