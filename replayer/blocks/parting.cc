// First both tasks run at nearly full speed, to count the sites that they pass alike. Then each
// runs again up to the last of those, and is walked block by block to its next.
#include "replayer/blocks/parting.h"

#include <algorithm>

#include "base/error.h"
#include "base/side_by_side.h"
#include "replayer/blocks/block_walk.h"
#include "replayer/blocks/leg_observer.h"
#include "replayer/blocks/lockstep.h"

namespace drec {
namespace {

using Passes = std::span<const SitePass>;
using Walked = std::vector<WalkedBlock>;

class SiteComparer final : public LegObserver {
 public:
  SiteComparer(const PathStretch& stretch, Lockstep& lockstep, std::size_t side)
      : LegObserver(stretch), lockstep_(lockstep), side_(side) {}

 private:
  Result<> follow(const Leg& leg) override {
    if (leg.code.modules.empty()) {
      return failure("cannot trace the guest's blocks: its section {} has been removed",
                     kSiteTableSection);
    }
    SiteTrace trace = DREC_TRY(SiteTrace::start(leg.space, leg.code, stretch_.slots));
    bool are_alike = true;
    DREC_TRY(trace_leg(trace, leg.end, UINT64_MAX, [&](Passes passes) {
      names_.clear();
      for (const SitePass& pass : passes) names_.push_back(trace.name_of(pass));
      return are_alike = lockstep_.offer(side_, names_);
    }));
    return are_alike ? Result<>{} : end_replay();
  }

  Lockstep& lockstep_;
  std::size_t side_;
  std::vector<std::uint64_t> names_;
};

class BlockLister final : public LegObserver {
 public:
  // It starts behind that many sites.
  BlockLister(const PathStretch& stretch, std::uint64_t sites)
      : LegObserver(stretch), sites_left_(sites) {}

  Walked take_blocks() { return std::move(walk_.blocks); }

 private:
  // A library may make millions of calls between two blocks, and each leg takes a fork.
  static constexpr int kMostIdleLegs = 200;

  bool wants_every_leg() const override { return has_begun_ && legs_walked_ < kMostIdleLegs; }

  Result<> follow(const Leg& leg) override {
    const std::uint64_t skipped = DREC_TRY(count_sites(leg, sites_left_ + 1));
    if (skipped < sites_left_) {
      sites_left_ -= skipped;
      return {};
    }
    const bool reaches_next_site = skipped > sites_left_;
    if (sites_left_ > 0) DREC_TRY(pass_sites(leg, std::exchange(sites_left_, 0)));
    has_begun_ = true;

    std::optional<GuestAddress> end;
    if (leg.end && !reaches_next_site) end = leg.end->address();
    // Nothing would stop the task at a position in other code.
    const bool can_walk = !end || leg.code.part_at(*end) != nullptr;
    if (can_walk && DREC_TRY(walk_.walk(leg.space, leg.code, leg.event, end))) return end_replay();
    if (++legs_walked_ == kMostIdleLegs || !can_walk) walk_.note_gap();
    return {};
  }

  Result<std::uint64_t> count_sites(const Leg& leg, std::uint64_t most) {
    SiteTrace trace = DREC_TRY(SiteTrace::start(leg.space, leg.code, stretch_.slots));
    std::uint64_t count = 0;
    DREC_TRY(trace_leg(trace, leg.end, most, [&](Passes passes) {
      count += passes.size();
      return count < most;
    }));
    DREC_TRY(leg.rewind());
    return count;
  }

  Result<> pass_sites(const Leg& leg, std::uint64_t count) {
    SiteTrace trace = DREC_TRY(SiteTrace::start(leg.space, leg.code, stretch_.slots));
    DREC_TRY(trace_leg(trace, std::nullopt, count - 1, [](Passes) { return true; }));
    return trace.stop();
  }

  std::uint64_t sites_left_;
  bool has_begun_ = false;
  int legs_walked_ = 0;
  BlockWalk walk_;
};

Parting compare(const std::array<Walked, 2>& walks) {
  const auto& [a, b] = walks;
  const auto are_alike = [](const WalkedBlock& x, const WalkedBlock& y) {
    return x.name == y.name && !x.follows_gap && !y.follows_gap;
  };
  const auto common =
      static_cast<std::size_t>(std::ranges::mismatch(a, b, are_alike).in1 - a.begin());
  const bool has_gap = std::ranges::any_of(
      walks, [&](const Walked& walk) { return common < walk.size() && walk[common].follows_gap; });

  Parting parting;
  for (std::size_t side = 0; side < walks.size(); ++side) {
    const Walked& walk = walks[side];
    if (common >= walk.size()) continue;
    // The last block of each holds a site that the other has not.
    const WalkedBlock& block = has_gap ? walk.back() : walk[common];
    parting.sides[side] = {block.event, block.start.stack()};
    if (!has_gap && common > 0 && walk[common - 1].ends_in_jump && parting.branch.empty()) {
      parting.branch = block.start.stack_at(walk[common - 1].last_instruction);
    }
  }
  return parting;
}

}  // namespace

Result<Parting> find_parting(const std::array<PathStretch, 2>& stretches,
                             const ReplayOptions& options) {
  Lockstep lockstep;
  DREC_TRY(run_side_by_side([&](std::size_t side) {
    SiteComparer comparer{stretches[side], lockstep, side};
    Result<> observed = observe_replay(stretches[side].log, options, comparer);
    lockstep.close();
    return observed;
  }));

  std::array<Walked, 2> walks;
  DREC_TRY(run_side_by_side([&](std::size_t side) {
    BlockLister lister{stretches[side], lockstep.common()};
    Result<> observed = observe_replay(stretches[side].log, options, lister);
    walks[side] = lister.take_blocks();
    return observed;
  }));
  return compare(walks);
}

}  // namespace drec
