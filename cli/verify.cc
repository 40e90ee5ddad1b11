#include <fmt/core.h>

#include <memory>

#include "cli/command.h"
#include "cli/json/json.h"
#include "cli/printing/output.h"
#include "cli/printing/text.h"
#include "cli/running/replaying.h"
#include "drec/replay.h"

namespace drec::cli {
namespace {

int status_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::kFaithful:
      return 0;
    case Verdict::kDiverged:
      return kStatusFound;
    case Verdict::kTruncated:
      break;
  }
  return kStatusTruncated;
}

Result<int> run(const ReplayOptions& options, const Arguments& arguments, Console& console) {
  const Result<Replay> replayed = replay_and_report(arguments.log, options, "verifying", console);
  if (!replayed) return replayed.error();

  const Result<> printed =
      print(arguments.json ? json_line(arguments.log, *replayed)
                           : fmt::format("{}: {}\n", describe_verdict(replayed->verdict),
                                         describe_proof(*replayed)));
  if (!printed) return printed.error();
  return status_of(replayed->verdict);
}

}  // namespace

Command verify_command() {
  const auto options = std::make_shared<ReplayOptions>();
  return {
      .name = "verify",
      .summary = "Check that a log replays exactly, without printing the guest's output",
      .example = "drec verify --json test.drec",
      .options = {no_fast_path_option(options->fast_path)},
      .run = [options](const Arguments& arguments,
                       Console& console) { return run(*options, arguments, console); },
  };
}

}  // namespace drec::cli
