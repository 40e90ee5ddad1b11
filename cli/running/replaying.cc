#include "cli/running/replaying.h"

#include <fmt/core.h>

#include "cli/printing/progress.h"
#include "cli/printing/text.h"

namespace drec::cli {
namespace {

Result<Replay> replay_with_progress(const std::filesystem::path& log, const ReplayOptions& options,
                                    std::string_view activity, Console& console) {
  Progress progress{std::string{activity}, console};
  ReplayOptions watched = options;
  watched.may_handle_sigsegv = true;
  watched.on_progress = [&](std::uint64_t done, std::uint64_t total) {
    progress.update(done, total);
  };
  if (options.on_output) {
    watched.on_output = [&](Channel channel, std::string_view bytes) {
      const auto lock = progress.borrow_console();
      options.on_output(channel, bytes);
    };
  }
  return replay(log, watched);
}

}  // namespace

void report_divergence(const Divergence& divergence, Console& console) {
  console.error(fmt::format("replay diverged at event {} (pid {}, thread {})", divergence.event,
                            divergence.pid, divergence.tid));
  console.detail("recorded  " + divergence.recorded);
  console.detail("replayed  " + divergence.replayed);
  for (const std::string& line : describe_stack(divergence.stack)) console.detail(line);
  if (divergence.likely_cause) console.detail("likely cause: " + *divergence.likely_cause);
}

Result<Replay> replay_and_report(const std::filesystem::path& log, const ReplayOptions& options,
                                 std::string_view activity, Console& console) {
  Result<Replay> replayed = replay_with_progress(log, options, activity, console);
  if (!replayed) return replayed;
  if (replayed->divergence) report_divergence(*replayed->divergence, console);
  if (replayed->verdict == Verdict::kTruncated) warn_of_truncation(replayed->truncation, console);
  return replayed;
}

std::string describe_proof(const Replay& replayed) {
  std::string hashes;
  for (const std::string& hash : replayed.hashes) hashes += (hashes.empty() ? "" : ", ") + hash;
  return fmt::format("{}; hashes checked: {}", describe_events(replayed.events),
                     hashes.empty() ? "none" : hashes);
}

void warn_of_truncation(std::string_view why, Console& console) {
  console.warning(fmt::format("the log is truncated: {}", why));
}

}  // namespace drec::cli
