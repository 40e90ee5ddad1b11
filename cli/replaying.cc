#include "cli/replaying.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "cli/text.h"

namespace drec::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kBeforeFirstProgress{2};
constexpr std::chrono::seconds kBetweenPlainProgressLines{10};
constexpr std::size_t kMaxFramesShown = 16;

auto progress_reporter(std::string_view activity, Console& console) {
  return [activity, &console, start = Clock::now(), due = Clock::now() + kBeforeFirstProgress](
             std::uint64_t done, std::uint64_t total) mutable {
    const Clock::time_point now = Clock::now();
    if (now < due) return;
    const bool shown = console.show_progress(
        fmt::format("{}: event {} of {} ({}%) after {} s", activity, done, total,
                    total == 0 ? 0 : done * 100 / total, (now - start) / std::chrono::seconds{1}));
    if (shown && !console.is_terminal()) due = now + kBetweenPlainProgressLines;
  };
}

std::string describe_frame(const StackFrame& frame) {
  std::string place = "unknown code";
  if (frame.file) {
    place = frame.line ? fmt::format("{}:{}", *frame.file, *frame.line) : *frame.file;
  } else if (frame.module) {
    place = frame.offset ? fmt::format("{}+{:#x}", *frame.module, *frame.offset) : *frame.module;
  }
  if (!frame.function) return place;
  const bool has_parameters = frame.function->find('(') != std::string::npos;
  return fmt::format("{}{} {}", *frame.function, has_parameters ? "" : "()", place);
}

void report_divergence(const Divergence& divergence, Console& console) {
  console.error(fmt::format("replay diverged at event {} (pid {}, thread {})", divergence.event,
                            divergence.pid, divergence.tid));
  console.detail("recorded  " + divergence.recorded);
  console.detail("replayed  " + divergence.replayed);
  const std::size_t shown = std::min(divergence.stack.size(), kMaxFramesShown);
  for (std::size_t depth = 0; depth < shown; ++depth) {
    console.detail((depth == 0 ? "at " : "from ") + describe_frame(divergence.stack[depth]));
  }
  if (shown < divergence.stack.size()) {
    console.detail(
        fmt::format("and {} more, which verify --json lists", divergence.stack.size() - shown));
  }
  if (divergence.likely_cause) console.detail("likely cause: " + *divergence.likely_cause);
}

}  // namespace

Result<Replay> replay_and_report(const std::filesystem::path& log, ReplayOptions options,
                                 std::string_view activity, Console& console) {
  options.on_progress = progress_reporter(activity, console);
  Result<Replay> replayed = replay(log, options);
  console.clear_progress();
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
