// Looks out for a recorded position while the guest runs from the code cache. The filter and the
// judge are those of a plain replay, but the guest's own code needs no jump.
#pragma once

#include "replayer/search/candidate_judge.h"
#include "replayer/timeline/x86_64/runner.h"

namespace drec {

class PositionWatch final : private ClueFilter {
 public:
  // Once a position has been found, its ticks lead there again.
  PositionWatch(Runner& runner, const item::Position& position,
                std::optional<std::uint64_t> known_ticks);
  PositionWatch(const PositionWatch&) = delete;
  PositionWatch& operator=(const PositionWatch&) = delete;
  ~PositionWatch() override { runner_.set_hook(std::nullopt); }

  GuestAddress anchor() const { return position_.general.ip(); }
  bool is_repeated() const { return is_repeated_; }

  struct Plan {
    std::uint64_t tick_limit = UINT64_MAX;
    bool breaks_at_anchor = false;
    std::optional<std::uint64_t> rounds_left{};  // For a step from the anchor.
  };
  Result<Plan> prepare(std::uint64_t ticks, bool has_watchpoints);

  // For a task that has come to the anchor.
  Result<CandidateJudge::Ruling> judge(std::uint64_t ticks);
  Mismatch mismatch(std::uint64_t event, std::string_view instead) const {
    return judge_.mismatch(event, instead);
  }

 private:
  bool add_clue(const Clue& clue) override;
  // False if no filter can stand for the anchor.
  Result<bool> install_filter();

  Runner& runner_;
  const item::Position& position_;
  std::optional<std::uint64_t> known_ticks_;
  bool is_repeated_;
  CandidateJudge judge_;
  std::vector<Clue> clues_;
  std::optional<Hook> filter_;
};

}  // namespace drec
