#include "drec/triage.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <memory>

#include "cli/campaign.h"
#include "cli/debug_folders.h"
#include "cli/output.h"
#include "cli/processes.h"
#include "cli/text.h"
#include "cli/triage/forms.h"
#include "cli/triage_result.h"
#include "cli/values.h"

namespace drec::cli {
namespace {

// An earlier one stays whole until the new one is.
Result<> write_report(const std::filesystem::path& file, std::string_view text) {
  const std::string draft = file.native() + ".new";
  std::ofstream stream{draft};
  (stream << text).flush();
  if (stream && std::rename(draft.c_str(), file.c_str()) == 0) return {};
  return failed_to("write " + file.native());
}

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

Result<int> show_result(const Triage& triage, bool as_json, Console& console) {
  const std::string json = triage_json(triage);
  const std::filesystem::path page = triage.folder / "triage.html";
  Result<> done = write_report(triage.folder / "triage.json", json);
  if (done) done = write_report(triage.folder / "triage.sarif", triage_sarif(triage));
  if (done) done = write_report(page, triage_page(triage));
  if (done) done = print(as_json ? json : triage_text(triage));
  if (!done) return done.error();

  if (!triage.skipped.empty()) {
    const auto& [input, reason] = triage.skipped.front();
    console.warning(fmt::format("skipped {}; the first is {}: {}",
                                describe_inputs(triage.skipped.size()),
                                shell_quoted(input.native()), reason));
  }
  if (triage.reused > 0) console.note(describe_inputs(triage.reused) + " had been done before");
  console.note(fmt::format("wrote {}, and beside it triage.json and triage.sarif",
                           shell_quoted(page.native())));
  if (triage.interrupted) {
    console.remark(fmt::format("interrupted; to go on, run it again with -o {}",
                               shell_quoted(triage.folder.native())));
  } else if (!triage.buckets.empty() && !triage.buckets.front().log.empty()) {
    console.suggest("debug --at end", triage.buckets.front().log);
  }
  if (!triage.buckets.empty() || !triage.flaky.empty()) return kStatusFound;
  return triage.interrupted || triage.pending > 0 ? kStatusCannotJudge : 0;
}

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
