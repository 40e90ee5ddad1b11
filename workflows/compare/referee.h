// Running both commands on one input.
#pragma once

#include <atomic>

#include "workflows/campaign/jobs.h"
#include "workflows/campaign/result_folder.h"
#include "workflows/compare/job.h"
#include "workflows/compare/outcome.h"
#include "workflows/compare/ruling.h"
#include "workflows/runs/trial.h"

namespace drec::comparing {

// For any thread. Once the campaign is stopped, every call fails.
class Referee {
 public:
  Referee(const Job& job, const CampaignOptions& campaign, Herald& herald);

  Result<Ruling> rule_on(const CompareInput& input);

  // Some input has proved unstable. Each difference must then repeat several times to count.
  bool is_wary() const { return is_wary_; }
  void be_wary() { is_wary_ = true; }

  // Its logs are named within `folder`, after `stem`. Its index is not set.
  Result<CompareExample> record_example(const CompareInput& input, const ResultFolder& folder,
                                        const std::string& stem);

 private:
  struct Run {
    Outcome outcome;
    Trial trial;
  };
  using Pair = std::array<Run, 2>;

  Result<Run> run(std::size_t side, const CompareInput& input, bool is_logged);
  Result<Pair> run_both(const CompareInput& input, bool is_logged);
  Result<> check_start(std::size_t side, const Trial& trial);
  bool is_worth_repeating(const Pair& first);
  Result<bool> repeats_itself(const Pair& first, const CompareInput& input);
  Result<Descriptor> verified_log(std::size_t side, Run& run) const;
  std::optional<Difference> find_first_difference(const Descriptor& old_log,
                                                  const Descriptor& new_log);

  const Job& job_;
  const CampaignOptions& campaign_;
  Herald& herald_;
  std::array<OwnNames, 2> names_;
  std::atomic<bool> is_wary_ = false;
  std::atomic<std::uint64_t> differences_ = 0;
};

}  // namespace drec::comparing
