#include "workflows/explore/fault_runs.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace drec::exploring {
namespace {

using std::chrono::nanoseconds;

constexpr std::chrono::minutes kFirstLimit{1};
constexpr std::chrono::seconds kShortestLimit{5};
constexpr int kLimitPerDuration = 10;
// A survey stops at every allocation, which natively takes a few nanoseconds.
constexpr int kMostSlowdown = 5000;

}  // namespace

std::string describe_end(const Ending& ending) {
  if (ending.kind == Ending::Kind::kTimedOut) return "timed out";
  if (ending.kind == Ending::Kind::kKilled) return "was killed by " + signal_name(ending.code);
  return fmt::format("exited with status {}", ending.code);
}

FaultRuns::FaultRuns(const ExploreOptions& options, const Sandbox* sandbox, Herald& herald)
    : options_(options),
      sandbox_(sandbox),
      herald_(herald),
      limit_(options.campaign.timeout.value_or(kFirstLimit)) {
  std::error_code none;
  sandbox_folder_ = std::filesystem::canonical(options.sandbox, none);
}

Result<std::vector<Choice>> FaultRuns::begin() {
  const FaultRun plain = DREC_TRY(run({}, {}));
  if (!plain.has_passed) {
    const bool is_slow = plain.trial.ending.kind == Ending::Kind::kTimedOut;
    return broken(plain, "is broken", is_slow ? "give it more time" : "make it pass first");
  }
  if (plain.trial.ending != Ending{}) {
    herald_.warn(
        fmt::format("even without a fault the command {}", describe_end(plain.trial.ending)));
  }

  const nanoseconds native = plain.trial.duration;
  const nanoseconds own_time = options_.campaign.timeout.value_or(
      std::max<nanoseconds>(kShortestLimit, kLimitPerDuration * native));
  limit_ = own_time + kMostSlowdown * native;
  FaultRun surveyed = DREC_TRY(make({}, Yield::kSurvey));
  if (!surveyed.has_passed) DREC_TRY(check_that_it_still_passes());
  // The time that drec takes to look at calls is not the command's.
  limit_ = own_time + 2 * std::max(surveyed.trial.duration - native, nanoseconds{});
  return std::move(surveyed.survey);
}

Result<FaultRun> FaultRuns::make(const Choices& choices, Yield yield) {
  Script::Manner manner{.surveyed = yield == Yield::kSurvey ? options_.faults : Faults{}};
  FaultRun first = DREC_TRY(run(choices, manner, yield == Yield::kLog));
  if (first.choices_missed == 0) return first;
  // Another of several workers may have got that piece of work.
  manner.takes_any_task = true;
  return run(choices, manner, yield == Yield::kLog);
}

Result<> FaultRuns::check_that_it_still_passes() {
  const FaultRun first = DREC_TRY(run({}, {}));
  if (first.has_passed) return {};
  if (const FaultRun second = DREC_TRY(run({}, {})); !second.has_passed) {
    return broken(second, "no longer passes",
                  sandbox_ != nullptr
                      ? "keep all that it changes within the sandbox"
                      : "earlier runs may have changed its files, so give it a sandbox");
  }
  herald_.warn(fmt::format(
      "the command sometimes fails without any fault, so a failure may be chance; once it {}",
      describe_end(first.trial.ending)));
  return {};
}

Result<FaultRun> FaultRuns::run(const Choices& choices, Script::Manner manner, bool is_logged) {
  TrialPlan plan = plan_trial(options_.campaign, options_.command);
  plan.record.timeout = limit_;
  plan.is_logged = is_logged;
  std::optional<ScratchFolder> copy;
  if (sandbox_ != nullptr) copy = DREC_TRY(sandbox_->copy_for(plan.record));
  std::error_code none;
  Script script{choices,
                manner,
                stacks_,
                {std::filesystem::canonical(plan.record.directory, none), sandbox_folder_}};
  if (!choices.empty() || manner.surveyed != Faults{}) plan.controls.faults = &script;

  Trial trial = DREC_TRY(run_trial(std::move(plan)));
  if (options_.campaign.stop.stop_requested()) return failure("the exploration was stopped");
  for (const std::string& warning : trial.warnings) herald_.warn(warning);
  const Ending& ending = trial.ending;
  const bool has_passed =
      ending.kind == Ending::Kind::kExited &&
      (ending.code == 0 || std::ranges::count(options_.accepted_statuses, ending.code) != 0);
  return FaultRun{std::move(trial), has_passed, script.choices_left(), script.take_survey()};
}

Error FaultRuns::broken(const FaultRun& run, std::string_view how, std::string_view remedy) const {
  std::string_view said = run.trial.last_errors;
  said = said.substr(0, said.find_last_not_of('\n') + 1);
  said = said.substr(said.rfind('\n') + 1);
  return failure("{} {}: without any fault it {}{}; {}", printable(options_.command.front()), how,
                 describe_end(run.trial.ending),
                 said.empty() ? "" : ", and said " + quoted_text(said), remedy);
}

}  // namespace drec::exploring
