// The sum of a comparison's entries, in whatever order they come.
#pragma once

#include <map>

#include "workflows/campaign/ledger.h"
#include "workflows/compare/borders.h"
#include "workflows/compare/entries.h"

namespace drec::comparing {

class Findings {
 public:
  Findings(const Job& job, Shard shard);

  const Plan& plan() const { return plan_; }
  Stretch steps() const { return steps_; }

  void take(Entry entry);
  // The ledger lies in `folder`.
  Result<> take_all(LedgerReader& ledger, const std::filesystem::path& folder);
  // So that they are recorded again.
  void forget_examples_with_lost_logs();

  Ruling ruling_of(std::uint64_t step) const { return rulings_[step - steps_.first]; }
  std::uint64_t count(Ruling ruling) const { return counts_[static_cast<std::size_t>(ruling)]; }
  CampaignProgress progress() const;
  bool has_searched(std::uint64_t cell) const { return boxes_by_cell_.contains(cell); }
  bool has_example(std::uint64_t index) const { return examples_.contains(index); }
  KnownPoints samples_in(std::uint64_t cell) const;
  std::optional<bool> earlier_probe(std::uint64_t index) const;

  // The points to record. However the shards' boxes join, the lowest corner of each of the first
  // few is among those of some shard.
  std::vector<std::uint64_t> wanted_examples() const;

  // Its folder is not set.
  Comparison conclude(bool is_interrupted) const;

 private:
  std::vector<Box> boxes_in(Stretch points) const;
  CompareInput input_at(std::uint64_t index) const;
  InputTally tally(Ruling ruling) const;
  std::uint64_t count_outside_boxes() const;

  const Job& job_;
  Plan plan_;
  Shard shard_;
  Stretch points_;
  Stretch steps_;
  std::vector<Ruling> rulings_;
  std::array<std::uint64_t, static_cast<std::size_t>(Ruling::kUnstable) + 1> counts_{};
  std::map<std::uint64_t, std::string> files_;
  KnownPoints probes_;  // Of the cells that are still being searched.
  std::map<std::uint64_t, std::vector<Box>> boxes_by_cell_;
  std::map<std::uint64_t, CompareExample> examples_;
};

// Makes paths of their names.
void place_logs(CompareExample& example, const std::filesystem::path& folder);

}  // namespace drec::comparing
