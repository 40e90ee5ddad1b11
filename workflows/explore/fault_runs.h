// Running the command, with faults and without.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "drec/explore.h"
#include "workflows/campaign/jobs.h"
#include "workflows/explore/script.h"
#include "workflows/runs/trial.h"

namespace drec::exploring {

struct FaultRun {
  Trial trial;
  bool has_passed = false;
  std::size_t choices_missed = 0;
  std::vector<Choice> survey;
};

// "timed out", "was killed by SIGSEGV"
std::string describe_end(const Ending& ending);

// A run that the campaign's stop cuts short is an error.
class FaultRuns {
 public:
  enum class Yield { kOutcome, kSurvey, kLog };

  FaultRuns(const ExploreOptions& options, const Sandbox* sandbox, Herald& herald);

  // Makes sure that the command passes, and finds how long it may take. Gives what can happen
  // first.
  Result<std::vector<Choice>> begin();

  // From any thread, after that.
  Result<FaultRun> make(const Choices& choices, Yield yield);
  // An error if the command now fails by itself, so that no failure would mean anything.
  Result<> check_that_it_still_passes();

 private:
  Result<FaultRun> run(const Choices& choices, Script::Manner manner, bool is_logged = false);
  Error broken(const FaultRun& run, std::string_view how, std::string_view remedy) const;

  const ExploreOptions& options_;
  const Sandbox* sandbox_;
  std::filesystem::path sandbox_folder_;
  Herald& herald_;
  std::chrono::nanoseconds limit_;
  CallStacks stacks_;
};

}  // namespace drec::exploring
