#include "drec/replay.h"

#include <cstdlib>
#include <memory>

#include "cli/command.h"
#include "cli/running/replaying.h"

namespace drec::cli {
namespace {

Result<int> run(ReplayOptions options, const Arguments& arguments, Console& console) {
  options.on_output = [&console](Channel channel, std::string_view bytes) {
    const Result<> written = console.write_guest_output(channel, bytes);
    if (written) return;
    // A replay owns nothing that outlives this process, so there is nothing to clean up.
    console.error(written.error().message);
    std::_Exit(kStatusFailed);
  };
  const Result<Replay> replayed = replay_and_report(arguments.log, options, "replaying", console);
  if (!replayed) return replayed.error();
  if (replayed->verdict != Verdict::kFaithful || !replayed->ending) return kStatusFailed;

  console.report_ending(*replayed->ending);
  console.note("the replay is faithful: " + describe_proof(*replayed));
  return replayed->ending->exit_status();
}

}  // namespace

Command replay_command() {
  const auto options = std::make_shared<ReplayOptions>();
  return {
      .name = "replay",
      .summary = "Run a recorded command again, with the same output and exit status",
      .example = "drec replay test.drec",
      .role = Command::Role::kStandsInForGuest,
      .options = {no_fast_path_option(options->fast_path)},
      .run = [options](const Arguments& arguments,
                       Console& console) { return run(*options, arguments, console); },
  };
}

}  // namespace drec::cli
