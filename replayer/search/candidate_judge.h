// Decides whether a task that stands at a position's anchor is at the position. If not, it gives
// the probe a clue that would have told.
#pragma once

#include <optional>
#include <random>
#include <string>
#include <vector>

#include "replayer/replayed_space.h"
#include "replayer/search/clue.h"

namespace drec {

class CandidateJudge {
 public:
  enum class Ruling {
    kFound,
    kNotYet,
    kNever,  // The guest is in the very state of the last candidate, so it goes round in circles.
  };

  CandidateJudge(ReplayedSpace& space, const item::Position& position, ClueFilter& probe)
      : space_(space), position_(position), probe_(probe) {}

  Result<Ruling> judge();

  // For a search that has failed. `instead` is what the guest did.
  Mismatch mismatch(std::uint64_t event, std::string_view instead) const;

 private:
  // Beyond any count of pages.
  static constexpr std::uint64_t kInGeneral = UINT64_MAX - 1;
  static constexpr std::uint64_t kInVectors = kInGeneral - 1;
  static constexpr std::uint64_t kInWitness = kInVectors - 1;

  struct State {
    std::uint64_t flags, low, high;
    bool operator==(const State&) const = default;
  };

  bool differs_in_witness();
  Result<Ruling> judge_memory(const Registers& registers);
  void note(std::uint64_t distance, std::string where);

  ReplayedSpace& space_;
  const item::Position& position_;
  ClueFilter& probe_;
  std::optional<State> previous_;  // Of the last candidate that took a digest.
  std::minstd_rand random_;
  std::uint64_t distance_ = UINT64_MAX;
  std::string closest_;  // How the closest candidate differed. Empty if there was none.
};

// For a task that is at the position.
void arrive_at(ReplayedSpace& space, const item::Position& position);

}  // namespace drec
