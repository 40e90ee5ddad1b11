#include "cli/hunt/hunt_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "cli/printing/text.h"

namespace drec::cli {
namespace {

std::string describe_runs(std::uint64_t count) {
  return fmt::format("{} run{}", count, count == 1 ? "" : "s");
}

std::string describe_kinds(const std::vector<RunsOfKind>& tried) {
  const std::initializer_list<std::pair<std::string_view, std::string_view>> meanings{
      {"plain", "as they came"},
      {"priorities", "with random priorities"},
      {"switches", "with frequent thread switches"},
      {"starvation", "with spells of starvation"},
      {"calls", "with pauses at system calls"},
      {"locks", "with pauses at locks and atomic instructions"},
      {"code", "with pauses in plain code"},
      {"clock", "with pauses after a look at the clock"},
      {"midnight", "just before midnight"},
      {"layout", "with chosen addresses"},
      {"short-io", "with short reads and writes"}};
  std::string text;
  for (const auto& [kind, meaning] : meanings) {
    const auto found = std::ranges::find(tried, kind, &RunsOfKind::kind);
    if (found != tried.end()) text += fmt::format("{:>8}  {}\n", found->runs, meaning);
  }
  return text;
}

std::string describe_output(const std::string& output) {
  constexpr std::size_t kMostLines = 8;
  std::vector<std::string> lines;
  std::istringstream stream{output};
  for (std::string line; std::getline(stream, line);) lines.push_back(harmless(line));
  std::string text;
  for (std::size_t nth = lines.size() - std::min(lines.size(), kMostLines); nth < lines.size();
       ++nth) {
    text += fmt::format("  | {}\n", lines[nth]);
  }
  return text;
}

std::string describe_perturbations(const HuntFailure& failure) {
  const bool has_any = !failure.perturbations.empty();
  std::string text = !failure.minimal ? "  drec could not repeat it at will; it may depend on "
                                        "timing, addresses or outside state\n"
                     : has_any        ? "  it fails when:\n"
                                      : "  it needs no perturbation\n";
  if (!failure.minimal && has_any) text += "  in this run:\n";
  for (const Perturbation& one : failure.perturbations) {
    text += fmt::format("    {}\n", harmless(one.text));
  }
  return text;
}

std::string describe_log(const HuntFailure& failure) {
  return fmt::format("  log: {} ({})\n", shell_quoted(failure.log.native()),
                     failure.flaw.empty() ? "verified" : harmless(failure.flaw));
}

}  // namespace

std::string describe_failure(const HuntFailure& failure) {
  // A sanitizer's report is long, and its summary says it all.
  return (failure.cause == "sanitizer" ? "" : describe_output(failure.output)) +
         describe_perturbations(failure) + describe_log(failure);
}

std::string describe_hunt(const HuntResult& hunted) {
  const double seconds = std::chrono::duration<double>{hunted.duration}.count();
  if (hunted.failed_runs == 0) {
    return fmt::format("no failure in {} ({:.1f} s)\n", describe_runs(hunted.runs), seconds) +
           describe_kinds(hunted.tried);
  }
  std::string text = fmt::format("{} of {} failed ({:.1f} s)\n", hunted.failed_runs,
                                 describe_runs(hunted.runs), seconds);
  for (const HuntFailure& failure : hunted.failures) {
    text += fmt::format("\n{}: {}\n", describe_runs(failure.count), harmless(failure.summary));
    text += hunted.is_broken() ? describe_output(failure.output) + describe_log(failure)
                               : describe_failure(failure);
  }
  return text;
}

}  // namespace drec::cli
