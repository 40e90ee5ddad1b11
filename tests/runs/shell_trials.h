// Trials of shell scripts.
#pragma once

#include <chrono>
#include <string>

#include "tests/support/must.h"
#include "workflows/runs/trial.h"

namespace drec::test {

inline CampaignOptions patient_campaign(unsigned jobs = 1) {
  return {.jobs = jobs, .timeout = std::chrono::seconds{60}, .may_handle_sigsegv = true};
}

inline TrialPlan plan_script(const std::string& script,
                             const CampaignOptions& campaign = patient_campaign()) {
  return plan_trial(campaign, {"/bin/sh", "-c", script});
}

// `output` must outlive the trial.
inline TrialPlan printing_to(std::string& output, TrialPlan plan) {
  plan.on_output = [&output](Channel channel, std::string_view bytes) {
    if (channel == Channel::kStdout) output += bytes;
  };
  return plan;
}

inline bool has_exited(const Trial& trial, int status) {
  return trial.ending.kind == Ending::Kind::kExited && trial.ending.code == status;
}

// What a run prints, which must succeed.
inline std::string output_of(TrialPlan plan) {
  std::string output;
  const Trial trial = must(run_trial(printing_to(output, std::move(plan))));
  INFO(trial.last_errors);
  CHECK(has_exited(trial, 0));
  return output;
}

}  // namespace drec::test
