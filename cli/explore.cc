#include "drec/explore.h"

#include <algorithm>
#include <memory>

#include "cli/explore/explore_result.h"
#include "cli/running/campaign.h"
#include "cli/usage/values.h"

namespace drec::cli {
namespace {

Result<> accept_status(const std::string& text, ExploreOptions& options) {
  const Result<std::vector<int>> statuses = parse_exit_statuses(text);
  if (!statuses) return statuses.error();
  std::ranges::copy(*statuses, std::back_inserter(options.accepted_statuses));
  return {};
}

Result<ExploreResult> explore_attended(ExploreOptions options, Console& console) {
  const Attendance attendance{options.campaign, {"exploring", "runs", "failed"}, console};
  return explore(options);
}

Result<int> run(ExploreOptions options, const Arguments& arguments, Console& console) {
  options.command = arguments.guest;
  const Result<ExploreResult> result = explore_attended(std::move(options), console);
  if (!result) return result.error();
  return show_result(*result, arguments.json, console);
}

}  // namespace

Command explore_command() {
  const auto options = std::make_shared<ExploreOptions>();
  return {
      .name = "explore",
      .summary = "Try each fault at each call of a command, and find those that make it fail",
      .example = "drec explore --accept-exit 1 --sandbox data -- ./convert in.txt out.txt",
      .operands = Command::Operands::kGuest,
      .options = with_campaign_options(
          {
              {"--faults", kFaultNames, "Try only these kinds of fault (all)",
               store(options->faults, parse_faults)},
              {"--depth", "N", "Put up to N faults into one run (1)",
               store(options->depth, parse_depth)},
              {"--accept-exit", "N,...", "These statuses report an error cleanly; may be repeated",
               [&own = *options](const std::string& text) { return accept_status(text, own); },
               /*repeats=*/true},
              {"--sandbox", "DIR", "Start each run in a fresh copy of DIR; without it, -j is 1",
               store(options->sandbox, parse_path)},
          },
          options->campaign, "A run fails after T (ten times a plain run, and at least 5s)"),
      .run = [options](const Arguments& arguments,
                       Console& console) { return run(*options, arguments, console); },
  };
}

}  // namespace drec::cli
