#include "drec/record.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>

#include "cli/command.h"
#include "cli/printing/text.h"
#include "cli/record/signal_relay.h"
#include "cli/running/replaying.h"
#include "cli/usage/values.h"

namespace drec::cli {
namespace {

enum class Keep { kAlways, kOnFailure };

struct Settings {
  RecordOptions options;
  Keep keep = Keep::kAlways;
  bool verify = false;
};

Result<Keep> parse_keep(std::string_view text) {
  if (text == "always") return Keep::kAlways;
  if (text == "on-failure") return Keep::kOnFailure;
  return bad_value(text, "always or on-failure");
}

Result<> drop_variable(const std::string& name, RecordOptions& options) {
  if (name.empty() || name.find('=') != std::string::npos) {
    return bad_value(name, "the name of a variable");
  }
  if (!options.environment) {
    options.environment.emplace();
    for (char** entry = environ; *entry != nullptr; ++entry) {
      options.environment->emplace_back(*entry);
    }
  }
  std::erase_if(*options.environment, [prefix = name + '='](const std::string& entry) {
    return entry.starts_with(prefix);
  });
  return {};
}

// A short wait passes in silence.
class LingerNotice {
 public:
  void show_once_due(Console& console) {
    const Clock::time_point now = Clock::now();
    if (!due_) due_ = now + std::chrono::seconds{1};
    if (now < *due_ || std::exchange(shown_, true)) return;
    console.note("the first process has ended; waiting for the other processes (see --linger)");
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::optional<Clock::time_point> due_;
  bool shown_ = false;
};

// Warnings wait for the guest's end, since it may be in the middle of a line or of a screen.
Result<Recording> record_and_report(RecordOptions options, Console& console) {
  std::optional<SignalRelay> relay;
  LingerNotice notice;
  std::vector<std::string> warnings;
  options.may_handle_sigsegv = true;
  options.on_start = [&](int pid) { relay.emplace(pid, options.timeout); };
  options.on_stop = [&](int signal) { relay->stop_with_guest(signal); };
  options.on_warning = [&](const std::string& warning) { warnings.push_back(warning); };
  options.on_linger = [&] {
    if (!relay->linger()) return false;
    notice.show_once_due(console);
    return true;
  };

  Result<Recording> recording = record(options);
  // A write to the terminal that raised a handled SIGTTOU would be retried for ever.
  relay.reset();
  if (recording) console.report_ending(recording->ending);
  for (const std::string& warning : warnings) console.warning(warning);
  if (!recording) return recording;
  console.report_unsteady(recording->unsteady);
  if (recording->seed)
    console.note(fmt::format("the choices came from --seed {}", *recording->seed));
  return recording;
}

bool verifies(const Recording& recording, bool fast_path, Console& console) {
  const Result<Replay> replayed =
      replay_and_report(recording.log, {.fast_path = fast_path}, "verifying", console);
  if (!replayed) console.error(replayed.error().message);
  if (!replayed || replayed->verdict != Verdict::kFaithful) return false;
  console.note("the replay is faithful: " + describe_proof(*replayed));
  return true;
}

// -o may name a device or a link, and the guest may have put a file of its own there.
bool remove_own_log(const Recording& recording, Console& console) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (!fs::is_regular_file(fs::symlink_status(recording.log, error)) ||
      fs::file_size(recording.log, error) != recording.log_size) {
    return false;
  }
  if (fs::remove(recording.log, error)) return true;
  console.warning(fmt::format("cannot remove {}: {}", recording.log.native(), error.message()));
  return false;
}

void announce_log(const Recording& recording, Console& console) {
  std::error_code ignored;
  if (recording.log_size == 0) return;
  console.note(fmt::format("recorded {} in {} ({})", describe_events(recording.events),
                           recording.log.native(), describe_size(recording.log_size)));
  if (std::filesystem::is_regular_file(recording.log, ignored)) {
    if (recording.events > 0) {
      const bool has_failed = recording.ending.kind == Ending::Kind::kKilled ||
                              recording.ending.kind == Ending::Kind::kTimedOut;
      console.suggest(has_failed ? "report" : "replay", recording.log);
    }
  }
}

Result<int> run(Settings settings, const Arguments& arguments, Console& console) {
  const RecordOptions& options = settings.options;
  if (options.seed && !options.chaos && options.inject == Faults{}) {
    return Error{ErrorKind::kInvalidArgument, "--seed has no effect; add --chaos or --inject"};
  }
  settings.options.command = arguments.guest;
  const Result<Recording> recording = record_and_report(settings.options, console);
  if (!recording) return recording.error();

  int status = recording->ending.exit_status();
  const bool aborted = recording->ending.kind == Ending::Kind::kAborted;
  if (settings.verify && !aborted && !verifies(*recording, settings.options.fast_path, console)) {
    status = kStatusFailed;
  }
  if (status == 0 && settings.keep == Keep::kOnFailure && remove_own_log(*recording, console)) {
    console.note("the log is not kept, since nothing failed");
  } else {
    announce_log(*recording, console);
  }
  return status;
}

}  // namespace

Command record_command() {
  const auto settings = std::make_shared<Settings>();
  RecordOptions& options = settings->options;
  return {
      .name = "record",
      .summary = "Run a command, the guest, and write a log that replays it exactly",
      .example = "drec record -o test.drec --timeout 2m --keep on-failure -- ./test --all",
      .role = Command::Role::kStandsInForGuest,
      .operands = Command::Operands::kGuest,
      .options =
          {
              {"-o", "LOG", "Write the log here, not to ./COMMAND.N.drec",
               store(options.log, parse_path)},
              {"--timeout", "T", "End the guest after T (500ms, 30s, 2m); exit 124",
               store(options.timeout, parse_duration)},
              {"--linger", "T|forever", "Let other processes outlive the first by T (5s)",
               store(options.linger, parse_patience)},
              {"--keep", "always|on-failure", "When to keep the log (always)",
               store(settings->keep, parse_keep)},
              {"--verify", "", "Replay the log at once; exit 125 if it diverges",
               set(settings->verify, true)},
              steady_option(options.steady),
              {"--chaos", "", "Provoke rare schedules, signals, clocks and addresses",
               set(options.chaos, true)},
              {"--inject", kFaultNames, "Make some calls fail in these ways",
               store(options.inject, parse_faults)},
              {"--seed", "N", "Make the choices of --chaos and --inject by this number",
               store(options.seed, parse_seed)},
              cpu_option(options.cpu),
              no_fast_path_option(options.fast_path),
              {"--drop-env", "NAME", "Remove a variable from the guest; may be repeated",
               [&options](const std::string& name) { return drop_variable(name, options); },
               /*repeats=*/true},
              {"--max-size", "SIZE", "End the guest at a log of SIZE (64M, 2GiB); exit 125",
               store(options.max_size, parse_size)},
          },
      .run = [settings](const Arguments& arguments,
                        Console& console) { return run(*settings, arguments, console); },
  };
}

}  // namespace drec::cli
