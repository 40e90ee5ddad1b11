// Decides whether a task that stands at a position's anchor is at the position. If not, it gives
// the probe a clue that would have told.
#pragma once

#include <optional>
#include <random>
#include <string>
#include <vector>

#include "replayer/search/probe.h"

namespace drec {

class CandidateJudge {
 public:
  enum class Ruling {
    kFound,
    kNotYet,
    kNever,  // The guest is in the very state of the last candidate, so it goes round in circles.
  };

  CandidateJudge(ReplayedSpace& space, const item::Position& position, Probe& probe)
      : space_(space), position_(position), probe_(probe) {}

  Result<Ruling> judge();

  // How the closest candidate differed. Empty if there was none.
  const std::string& closest() const { return closest_; }
  bool closest_differed_only_in_memory() const { return distance_ < kInVectors; }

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
  Probe& probe_;
  std::optional<State> previous_;  // Of the last candidate that took a digest.
  std::minstd_rand random_;
  std::uint64_t distance_ = UINT64_MAX;
  std::string closest_;
};

}  // namespace drec
