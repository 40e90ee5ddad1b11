// One recorded run out of many, whose log leaves nothing behind unless it is kept.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "drec/campaign.h"
#include "workflows/runs/run_streams.h"
#include "workflows/runs/sandbox.h"
#include "workflows/runs/trial_log.h"

namespace drec {

struct TrialPlan {
  // Its log, descriptors and on_warning are not used. Nor is its directory, with a sandbox.
  RecordOptions record{};
  RecordControls controls{};
  bool is_logged = true;  // False if nobody will want the log, which saves a little more.
  const Sandbox* sandbox = nullptr;
  std::filesystem::path input = "/dev/null";
  RunStreams::Receiver on_output{};  // On a thread of its own.
};

// With what the campaign says of every run.
TrialPlan plan_trial(const CampaignOptions& campaign, std::vector<std::string> command);

struct Trial {
  Ending ending;  // Never kAborted, which is an error. Meaningless if the campaign was stopped.
  TrialLog log;
  std::chrono::nanoseconds duration{};
  std::string last_errors;  // The end of its stderr.
  std::vector<std::string> warnings;
  std::vector<std::string> unsteady;
};

Result<Trial> run_trial(TrialPlan plan);

// Why a replay of the log is not faithful. Nothing if it is.
std::optional<std::string> find_flaw(const Descriptor& log, bool may_handle_sigsegv);

}  // namespace drec
