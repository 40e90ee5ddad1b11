#include "drec/triage.h"

#include <memory>

#include "cli/running/campaign.h"
#include "cli/triage/triage_result.h"
#include "cli/usage/debug_folders.h"
#include "cli/usage/values.h"

namespace drec::cli {
namespace {

Result<Triage> triage_attended(TriageOptions options, Console& console) {
  const Attendance attendance{options.campaign, {"triaging", "inputs", "crash"}, console};
  return triage(options);
}

Result<int> run(TriageOptions options, const Arguments& arguments, Console& console) {
  options.inputs = arguments.operands.front();
  options.command = arguments.guest;
  const Result<Triage> result = triage_attended(options, console);
  if (!result) return result.error();
  if (result->command != options.command) {
    console.note("the program holds libFuzzer, so it got each input as an argument");
  }
  return show_result(*result, arguments.json, console);
}

}  // namespace

Command triage_command() {
  const auto options = std::make_shared<TriageOptions>();
  return {
      .name = "triage",
      .summary = "Group the inputs that crash a program by the cause of the crash",
      .example = "drec triage afl-out --minimize -o triaged -- ./target @@",
      .operands = Command::Operands::kInputsAndGuest,
      .options = with_campaign_options(
          {
              {"--minimize", "", "Shrink one input of each bucket", set(options->minimize, true)},
              {"--runs", "N", "Run each input N times, to see if it is flaky (3 to 20)",
               store(options->runs, parse_count)},
              debug_folder_option(options->debug_folders),
          },
          options->campaign, "An input that runs for longer than T hangs (10s)"),
      .run = [options](const Arguments& arguments,
                       Console& console) { return run(*options, arguments, console); },
  };
}

}  // namespace drec::cli
