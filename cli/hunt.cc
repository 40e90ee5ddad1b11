#include "drec/hunt.h"

#include <fstream>
#include <memory>

#include "cli/hunt/hunt_result.h"
#include "cli/hunt/junit.h"
#include "cli/running/campaign.h"
#include "cli/running/processes.h"
#include "cli/usage/values.h"

namespace drec::cli {
namespace {

struct Settings {
  HuntOptions options;
  std::filesystem::path junit;
};

Result<HuntResult> hunt_attended(HuntOptions options, Console& console) {
  const Attendance attendance{options.campaign, {"hunting", "runs", "failed"}, console};
  return hunt(options);
}

Result<> write_file(const std::filesystem::path& path, std::string_view text,
                    std::ios::openmode mode) {
  if (path.empty()) return {};
  std::ofstream file{path, mode};
  file << text << std::flush;
  return file ? Result<>{} : failed_to("write " + path.native());
}

Result<int> run(Settings settings, const Arguments& arguments, Console& console) {
  settings.options.command = arguments.guest;
  std::error_code ignored;
  const bool had_junit = exists(symlink_status(settings.junit, ignored));
  // A bad path shows now, and not after the whole hunt.
  if (const Result<> opened = write_file(settings.junit, "", std::ios::app); !opened) {
    return opened.error();
  }
  const Result<HuntResult> hunted = hunt_attended(settings.options, console);
  if (!hunted && !had_junit) std::filesystem::remove(settings.junit, ignored);
  if (!hunted) return hunted.error();
  const Result<> written = write_file(settings.junit, junit_of(*hunted), std::ios::trunc);
  Result<int> status = show_result(*hunted, arguments.json, console);
  return written ? status : written.error();
}

}  // namespace

Command hunt_command() {
  const auto settings = std::make_shared<Settings>();
  HuntOptions& options = settings->options;
  return {
      .name = "hunt",
      .summary = "Make a flaky test fail, keep its log, and say what it takes",
      .example = "drec hunt --budget 2m -- ./queue_test",
      .operands = Command::Operands::kGuest,
      .options = with_campaign_options(
          {
              {"--runs", "N", "Make at most N runs (10000, unless --budget is given)",
               store(options.runs, parse_count)},
              {"--budget", "T", "Start no run after T (1m, unless --runs is given)",
               store(options.budget, parse_duration)},
              {"--all", "", "Go on after the first failure", set(options.all, true)},
              {"--sandbox", "DIR", "Start each run in a fresh copy of this folder",
               store(options.sandbox, parse_path)},
              {"--seed", "N", "Make the same choices as another hunt with this seed",
               store(options.seed, parse_seed)},
              {"--junit", "FILE", "Also write the result as JUnit XML",
               store(settings->junit, parse_path)},
          },
          options.campaign, "A run fails after T (ten times a passing run, and at least 5s)"),
      .run = [settings](const Arguments& arguments,
                        Console& console) { return run(*settings, arguments, console); },
  };
}

}  // namespace drec::cli
