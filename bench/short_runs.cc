// Runs a command many times, as a campaign does, and prints the runs a second and the milliseconds
// of processor time that each took.
#include <fmt/core.h>
#include <sys/resource.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <string_view>

#include "base/error.h"
#include "workflows/campaign/jobs.h"
#include "workflows/runs/trial.h"

namespace {

double processor_seconds() {
  double seconds = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval time : {usage.ru_utime, usage.ru_stime}) {
      seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
    }
  }
  return seconds;
}

drec::Result<> run_once(drec::TrialPlan plan, std::string_view kind) {
  plan.record.steady = kind == "steady";
  plan.is_logged = kind != "steady";
  drec::Trial trial = DREC_TRY(drec::run_trial(std::move(plan)));
  if (trial.ending.kind != drec::Ending::Kind::kExited || trial.ending.code != 0) {
    return drec::failure("the command failed: {}", trial.last_errors);
  }
  if (kind == "kept") DREC_TRY(trial.log.write());
  return {};
}

}  // namespace

int main(int count, char** words) {
  if (count < 5) {
    fmt::print(stderr, "usage: short_runs steady|dropped|kept JOBS RUNS COMMAND [ARG...]\n");
    return 2;
  }
  const drec::CampaignOptions campaign{
      .jobs = static_cast<unsigned>(std::strtoul(words[2], nullptr, 10)),
      .timeout = std::chrono::seconds{10},
      .may_handle_sigsegv = true};
  const std::uint64_t runs = std::strtoull(words[3], nullptr, 10);
  const drec::TrialPlan plan = drec::plan_trial(campaign, {words + 4, words + count});

  const auto start = std::chrono::steady_clock::now();
  std::atomic<std::uint64_t> begun = 0;
  const drec::Result<> outcome = drec::run_jobs(campaign, [&]() -> drec::Result<bool> {
    if (begun++ >= runs) return false;
    DREC_TRY(run_once(plan, words[1]));
    return true;
  });
  if (!outcome) {
    fmt::print(stderr, "short_runs: {}\n", outcome.error().message);
    return 1;
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  fmt::print("{:.0f} {:.2f}\n", static_cast<double>(runs) / elapsed.count(),
             1000 * processor_seconds() / static_cast<double>(runs));
}
