#include <dlfcn.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/error.h"
#include "base/scratch_file.h"
#include "base/text.h"
#include "workflows/doctor/checks.h"
#include "workflows/runs/trial.h"

namespace drec::doctoring {
namespace {

constexpr std::string_view kReportIt =
    "if a limit or a seccomp profile refuses what is named above, lift that; otherwise report this "
    "output as a bug in drec";
constexpr Topic kRecord{"record", true, "drec can record here", "drec cannot record here",
                        kReportIt};
constexpr Topic kReplay{"replay", true, "drec can replay here", "drec cannot replay here",
                        kReportIt};

// A second process, and a signal for one that computes. An image without a shell has the loader.
std::vector<std::string> sample_command() {
  constexpr char kShell[] = "/bin/sh";
  Dl_info loader{};
  if (access(kShell, X_OK) != 0 &&
      dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader) != 0) {
    return {loader.dli_fname, "--version"};
  }
  return {kShell, "-c",
          R"(trap 'got=1' USR1; kill -USR1 $$ & until [ "$got" ]; do :; done; wait; echo $$)"};
}

struct Sample {
  std::string program;
  Descriptor log;
  std::string output;
};

Result<std::string> record_sample(Sample& sample) {
  TrialPlan plan =
      plan_trial({.timeout = std::chrono::seconds{30}, .environment = std::vector<std::string>{}},
                 sample_command());
  sample.program = printable(plan.record.command.front());
  plan.on_output = [&](Channel, std::string_view bytes) { sample.output += bytes; };
  Trial trial = DREC_TRY(run_trial(std::move(plan)));
  if (trial.ending.exit_status() != 0) {
    return failure("{} ended with status {}", sample.program, trial.ending.exit_status());
  }
  sample.log = DREC_TRY(trial.log.write());
  return sample.program + " was recorded";
}

Result<std::string> replay_sample(const Sample& sample) {
  std::string output;
  const Replay replayed =
      DREC_TRY(replay(path_to(sample.log),
                      {.on_output = [&](Channel, std::string_view bytes) { output += bytes; }}));
  if (const std::optional<Divergence>& divergence = replayed.divergence) {
    return failure("it diverged at event {}, from {} to {}", divergence->event,
                   divergence->recorded, divergence->replayed);
  }
  if (replayed.verdict != Verdict::kFaithful) return failure("{}", replayed.truncation);
  if (output != sample.output) return failure("it printed something else");
  return fmt::format("its {} events replayed faithfully", replayed.events);
}

}  // namespace

std::vector<Check> check_round_trip(const std::vector<Check>& earlier) {
  for (const Check& check : earlier) {
    if (check.ok || !check.required) continue;
    return {leave_untried(kRecord, check.name), leave_untried(kReplay, check.name)};
  }
  Sample sample;
  Check record = conclude(kRecord, record_sample(sample));
  if (record.ok) return {record, conclude(kReplay, replay_sample(sample))};
  record.remedy = kReportIt;  // The error's own may be to run this checkup.
  return {record, leave_untried(kReplay, record.name)};
}

}  // namespace drec::doctoring
