#include "cli/triage/triage_result.h"

#include <fmt/core.h>

#include <cstdio>
#include <fstream>

#include "cli/command.h"
#include "cli/printing/output.h"
#include "cli/printing/text.h"
#include "cli/running/processes.h"
#include "cli/triage/forms.h"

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

}  // namespace drec::cli
