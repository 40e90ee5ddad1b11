#include "cli/compare/comparison_result.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/compare/comparison_json.h"
#include "cli/printing/output.h"
#include "cli/printing/text.h"

namespace drec::cli {
namespace {

using Range = std::vector<Interval<std::int64_t>>;

std::string describe(const Range& range, const Comparison& comparison) {
  std::string text;
  for (std::size_t nth = 0; nth < range.size(); ++nth) {
    const auto [low, high] = range[nth];
    text += (nth == 0 ? "" : ", ") + comparison.variables[nth].name +
            (low == high ? fmt::format(" = {}", low) : fmt::format(" in [{}, {}]", low, high));
  }
  return text;
}

std::string describe(const CompareInput& input, const Comparison& comparison) {
  if (input.values.empty()) return shell_quoted(input.file.native());
  Range range;
  for (const std::int64_t value : input.values) range.push_back({value, value});
  return describe(range, comparison);
}

// Nearly all is not all, so it does not round to 100%.
std::string percentage(std::uint64_t part, std::uint64_t whole) {
  const double share = 100 * static_cast<double>(part) / static_cast<double>(whole);
  return part < whole && share > 99.99 ? "over 99.99%" : fmt::format("{:.4g}%", share);
}

std::string describe_count(const Comparison& comparison) {
  const std::uint64_t total = comparison.total, different = comparison.different;
  if (const auto& interval = comparison.confidence_interval) {
    return fmt::format(
        "{} of {} samples differ: an estimated {} of {} inputs ({})\n"
        "95% confidence interval: {} to {} inputs ({} to {})\n",
        comparison.found, comparison.tried, different, total, percentage(different, total),
        interval->low, interval->high, percentage(interval->low, total),
        percentage(interval->high, total));
  }
  if (comparison.tried < total) {
    return fmt::format("{} of the {} inputs tried {} differ, out of {} in all\n", different,
                       comparison.tried, comparison.interrupted ? "so far" : "by this shard",
                       total);
  }
  if (!comparison.exact && different == 0) {
    return fmt::format("none of {} inputs is known to differ\n", total);
  }
  return fmt::format("{} {} of {} inputs differ ({})\n", comparison.exact ? "exactly" : "at least",
                     different, total, percentage(different, total));
}

std::string describe_tallies(const Comparison& comparison) {
  std::string text;
  for (const auto& [tally, meaning] :
       {std::pair{&comparison.unstable, "undecided, as a command varies from run to run"},
        std::pair{&comparison.timed_out, "undecided, as both commands time out"},
        std::pair{&comparison.forgiven,
                  "alike but for pids, addresses or program names (see --strict)"}}) {
    if (!tally->first) continue;
    text += fmt::format("{}: {}, first {}\n", meaning, tally->count,
                        describe(*tally->first, comparison));
  }
  if (comparison.skipped_files > 0) {
    text += fmt::format("files that were skipped: {}\n", comparison.skipped_files);
  }
  return text;
}

std::string describe_run(const CompareExample::Run& run, const CompareExample& example) {
  const Ending& ending = run.ending;
  std::string text = ending.kind == Ending::Kind::kTimedOut ? "timed out"
                     : ending.kind == Ending::Kind::kKilled
                         ? "killed by " + describe_signal(ending.code)
                         : fmt::format("status {}", ending.code);
  if (example.old_run.excerpt == example.new_run.excerpt) return text;
  std::string excerpt = run.excerpt;
  if (excerpt.ends_with('\n')) excerpt.replace(excerpt.size() - 1, 1, "\\n");
  return fmt::format(R"({}, {} "{}")", text, example.differs_in, harmless(excerpt));
}

// The innermost frames are those of the C library's write, which say nothing.
std::string describe_side(const DifferenceSide& side) {
  const auto is_own = [](const StackFrame& frame) {
    return frame.file && frame.module && frame.module->find(".so") == std::string::npos;
  };
  const auto own = std::ranges::find_if(side.stack, is_own);
  return harmless(fmt::format("event {}: {}{}", side.event, side.text,
                              own == side.stack.end() ? "" : ", in " + describe_frame(*own)));
}

std::string describe(const CompareExample& example, const Comparison& comparison) {
  const std::optional<Difference>& difference = example.first_difference;
  std::string text;
  if (!example.input.values.empty()) {
    text += fmt::format("  at {}\n", describe(example.input, comparison));
  }
  if (!example.problem.empty()) text += fmt::format("  no logs: {}\n", harmless(example.problem));
  for (const bool is_old : {true, false}) {
    const CompareExample::Run& run = is_old ? example.old_run : example.new_run;
    text += fmt::format("  {}: {}\n", is_old ? "old" : "new", describe_run(run, example));
    if (!run.log.empty()) text += fmt::format("       log {}\n", shell_quoted(run.log.native()));
    if (!difference) continue;
    text += fmt::format("       first differs at {}\n",
                        describe_side(is_old ? difference->a : difference->b));
  }
  return text;
}

std::string describe(const Comparison& comparison) {
  constexpr std::size_t kMostListed = 200;
  const bool has_files = comparison.variables.empty();
  const std::size_t count = has_files ? comparison.files.size() : comparison.ranges.size();
  const std::size_t listed = std::min(count, std::max(kMostListed, comparison.examples.size()));
  const auto name = [&](std::size_t nth) {
    return has_files ? shell_quoted(comparison.files[nth].native())
                     : describe(comparison.ranges[nth], comparison);
  };

  // The count and the list come last, where a terminal leaves them in sight.
  std::string text;
  for (const CompareExample& example : comparison.examples) {
    text += fmt::format("{}\n{}\n", name(example.index), describe(example, comparison));
  }
  if (count > 0) {
    text += has_files            ? "they differ on:\n"
            : comparison.sampled ? "they differ, as far as samples and bisection show, on:\n"
                                 : "they differ on:\n";
  }
  for (std::size_t nth = 0; nth < listed; ++nth) text += fmt::format("  {}\n", name(nth));
  if (count > listed) text += fmt::format("  and {} more, which --json lists\n", count - listed);
  if (comparison.outside_ranges > 0) {
    text +=
        fmt::format("samples that differ outside these ranges: {}\n", comparison.outside_ranges);
  }
  return text + describe_tallies(comparison) + describe_count(comparison);
}

void say_what_is_next(const Comparison& comparison, Console& console) {
  const std::string folder = shell_quoted(comparison.folder.native());
  if (comparison.interrupted) {
    return console.remark("interrupted; to go on, give the same command with -o " + folder);
  }
  if (comparison.shard.count > 1) {
    return console.note(
        fmt::format("next: drec merge, on {} and the other shards' folders", folder));
  }
  const std::size_t count = comparison.ranges.size() + comparison.files.size();
  if (count > comparison.examples.size()) {
    console.note(fmt::format("logs were kept for the first {} of {}; --examples sets that number",
                             comparison.examples.size(), count));
  }
  const auto example = std::ranges::find(comparison.examples, "", &CompareExample::problem);
  if (example == comparison.examples.end()) return;
  const std::filesystem::path& old_log = example->old_run.log;
  console.suggest(
      "diff " +
          shell_quoted((old_log.native().starts_with('-') ? "." / old_log : old_log).native()),
      example->new_run.log);
}

int status_of(const Comparison& comparison) {
  if (comparison.found > 0 || !comparison.ranges.empty()) return kStatusFound;
  const bool has_only_timeouts =
      comparison.tried > 0 && comparison.timed_out.count == comparison.tried;
  return comparison.interrupted || comparison.unstable.count > 0 || has_only_timeouts
             ? kStatusCannotJudge
             : 0;
}

}  // namespace

Result<int> show_result(const Comparison& comparison, bool as_json, Console& console) {
  const Result<> printed = print(as_json ? json_line(comparison) : describe(comparison));
  if (!printed) return printed.error();
  say_what_is_next(comparison, console);
  return status_of(comparison);
}

}  // namespace drec::cli
