#include "hashcheck/compiler/sites.h"

#include <algorithm>

namespace drec::compiler {
namespace {

using Action = Site::Action;
using Kind = Statement::Kind;

// What is yet to be handed in.
struct Debt {
  bool tally = false;
  bool mark = false;
  // A branch may have gone its unmarked way. That must show before the function returns: in a
  // recursion, the next mark might otherwise be taken for this call's in place of its caller's.
  bool silence = false;
};

class SiteChooser {
 public:
  SiteChooser(const std::vector<Block>& blocks, SiteNeeds needs)
      : blocks_(blocks), needs_(needs), gets_tally_(blocks.size()) {}

  // A join gets a tally once any way into it has a debt. That can spread, so the sites count only
  // when it has ceased to.
  std::vector<Site> choose() {
    for (std::size_t index = 0; index < hub(); ++index) {
      if (blocks_[index].is_join()) unsettled_.push_back(index);
    }
    const std::vector<std::size_t> joins = unsettled_;
    for (std::size_t index = 0; index <= hub(); ++index) {
      if (index == hub() || blocks_[index].is_computed_target) give_tally(index);
    }
    while (!unsettled_.empty()) {
      const std::size_t join = unsettled_.back();
      unsettled_.pop_back();
      if (join != hub()) walk_from(join);
    }
    sites_.clear();
    for (const std::size_t join : joins) walk_from(join);
    std::ranges::stable_sort(sites_, {}, &Site::before);
    return std::move(sites_);
  }

 private:
  struct Visit {
    std::size_t block;
    Debt debt;
  };

  std::size_t hub() const { return blocks_.size() - 1; }
  bool is_join(std::size_t index) const { return index == hub() || blocks_[index].is_join(); }

  void give_tally(std::size_t join) {
    if (gets_tally_[join] || !needs_.has_tally_register || blocks_[join].is_entry) return;
    gets_tally_[join] = true;
    unsettled_.push_back(join);
  }

  // Through all blocks that only this join leads to.
  void walk_from(std::size_t join) {
    const Block& start = blocks_[join];
    visits_.push_back(
        {join, {gets_tally_[join], start.is_entry || start.is_computed_target, true}});
    while (!visits_.empty()) {
      const Visit visit = visits_.back();
      visits_.pop_back();
      walk(blocks_[visit.block], visit.debt);
    }
  }

  void walk(const Block& block, Debt debt) {
    for (const Statement& statement : block.statements) {
      if (statement.kind == Kind::kCall) {
        hand_in(debt, statement, true);
      } else if (statement.kind == Kind::kLeave) {
        leave(debt, statement);
      } else if (statement.kind == Kind::kBranchOut) {
        debt.silence = true;
        leave(debt, statement);
        debt.mark = true;
      }
    }
    const Statement* end = block.taken ? before_jump(block) : block.next;
    if (block.heads_varying_loop) stir(debt, *end);
    if (block.taken) {
      debt.silence |= block.fallen_into.has_value();
      debt.mark |= block.loops_by_jump && !blocks_[*block.taken].heads_varying_loop;
      if (is_join(*block.taken)) {
        settle(debt, *block.taken, *end);
        debt.mark = true;
      } else {
        // A compiler lets the likelier way fall through.
        visits_.push_back(
            {*block.taken, {debt.tally, debt.mark || block.fallen_into, debt.silence}});
      }
    }
    if (!block.fallen_into) return;
    debt.mark |= block.loops_by_falling && !blocks_[*block.fallen_into].heads_varying_loop;
    if (is_join(*block.fallen_into)) {
      settle(debt, *block.fallen_into, *block.next);
    } else {
      visits_.push_back({*block.fallen_into, debt});
    }
  }

  static const Statement* before_jump(const Block& block) {
    const Statement* jump = &block.statements.back();
    const bool is_fused = jump->kind == Kind::kBranch && block.statements.size() > 1 &&
                          jump[-1].kind == Kind::kCompare;
    return is_fused ? jump - 1 : jump;
  }

  void hand_in(Debt& debt, const Statement& before, bool is_at_call) {
    if (!debt.tally && !debt.mark) return;
    sites_.push_back(
        {debt.tally ? Action::kHandInTally : Action::kHandInMark, &before, is_at_call});
    debt = {};
  }

  void leave(Debt debt, const Statement& before) {
    debt.mark |= debt.silence && needs_.order_counts;
    hand_in(debt, before, true);
  }

  void stir(Debt& debt, const Statement& before) {
    debt.mark = !debt.tally;
    if (debt.tally) sites_.push_back({Action::kStirTally, &before});
  }

  void settle(Debt& debt, std::size_t join, const Statement& before) {
    if (debt.tally || debt.mark) give_tally(join);
    if (!gets_tally_[join]) {
      hand_in(debt, before, false);
      return;
    }
    if (!debt.tally || debt.mark) {
      sites_.push_back({debt.tally ? Action::kAddToTally : Action::kStartTally, &before});
    }
    debt = {.tally = true};
  }

  const std::vector<Block>& blocks_;
  const SiteNeeds needs_;
  std::vector<bool> gets_tally_;
  std::vector<std::size_t> unsettled_;
  std::vector<Visit> visits_;
  std::vector<Site> sites_;
};

}  // namespace

std::vector<Site> choose_sites(const std::vector<Block>& blocks, SiteNeeds needs) {
  return SiteChooser{blocks, needs}.choose();
}

}  // namespace drec::compiler
