// The program that the inputs are for.
#pragma once

#include "base/scratch_folder.h"
#include "drec/triage.h"
#include "workflows/runs/trial.h"
#include "workflows/triage/inputs.h"
#include "workflows/triage/sanitizer_text.h"

namespace drec::triaging {

struct Run {
  bool has_hung() const;
  bool has_crashed() const;
  // 0 if there was none. A shell passes it on as a status.
  int crash_signal() const;

  Ending ending;
  std::string errors;
  std::optional<Complaint> complaint;  // Never a warning that a crash has followed.
  std::chrono::nanoseconds duration{};
  TrialLog log{};  // Of a recorded run.
};

// For any thread. What a run gives once the campaign is stopped means nothing.
class Target {
 public:
  static Result<Target> open(const TriageOptions& options);

  // With "@@" added for libFuzzer, which would otherwise start to fuzz.
  const std::vector<std::string>& command() const { return command_; }
  // Differs if the results may: by the command, the programs that it names, or the options.
  const std::string& job() const { return job_; }
  std::chrono::nanoseconds timeout() const { return timeout_; }

  // Each run gets a copy of the input, which it may change. An error if the program cannot start.
  Result<Run> run(const Content& input, std::chrono::nanoseconds timeout) const;
  Result<Run> record(const Content& input) const;
  // A sanitizer follows frame pointers from each malloc and free, which skips or loses callers in
  // most optimized code. In this run it takes the slow way.
  Result<Run> run_with_full_stacks(const Content& input) const;

 private:
  struct Setup {
    ScratchFolder folder;
    std::vector<std::string> words;
    std::filesystem::path standard_input;
  };

  Result<Setup> set_up(const Content& input, std::vector<std::string> words) const;
  Result<Run> run_in(const std::vector<std::string>& environment, const Content& input,
                     std::chrono::nanoseconds timeout) const;

  const CampaignOptions* campaign_ = nullptr;
  std::vector<std::string> command_;
  std::string program_;
  std::vector<std::string> arguments_;  // As exec takes them.
  std::vector<std::string> environment_;
  std::chrono::nanoseconds timeout_{};
  std::string job_;
};

}  // namespace drec::triaging
