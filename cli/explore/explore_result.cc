#include "cli/explore/explore_result.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/command.h"
#include "cli/json/json_parts.h"
#include "cli/printing/output.h"
#include "cli/printing/text.h"

namespace drec::cli {
namespace {

Json failure_as_json(const ExploreFailure& failure) {
  Json choices = Json::array();
  for (const FaultChoice& choice : failure.choices) {
    choices.push_back({{"fault", choice.fault},
                       {"call", choice.call},
                       {"event", choice.event != 0 ? Json(choice.event) : Json()},
                       {"own_frame", or_null(choice.own_frame)},
                       {"stack", json_of(choice.stack)}});
  }
  return {{"log", failure.log.native()},
          {"verified", failure.flaw.empty()},
          {"exit_status", failure.ending.exit_status()},
          {"timed_out", failure.ending.kind == Ending::Kind::kTimedOut},
          {"choices", choices},
          {"other_faults", failure.other_faults},
          {"stderr", failure.last_errors}};
}

std::string as_json_line(const ExploreResult& result) {
  Json failures = Json::array();
  for (const ExploreFailure& failure : result.failures)
    failures.push_back(failure_as_json(failure));
  return to_line({{"runs", result.runs},
                  {"missed_runs", result.missed_runs},
                  {"complete", result.complete},
                  {"interrupted", result.interrupted},
                  {"folder", null_if_empty(result.folder.native())},
                  {"failures", failures}});
}

std::string describe_fault(const FaultChoice& choice) {
  if (choice.fault == "short-io") return "a short " + choice.call;
  if (choice.fault == "alloc") return fmt::format("{} failed", choice.call);
  return fmt::format("{} failed with {}", choice.call, choice.fault);
}

// Of the C library's frames it keeps the one that the program called, and none behind main.
void add_choice(std::vector<std::string>& lines, const FaultChoice& choice) {
  lines.push_back(fmt::format("  after {}{}", describe_fault(choice),
                              choice.event != 0 ? fmt::format(" (event {})", choice.event) : ""));
  const std::size_t own = std::min(choice.own_frame.value_or(0), choice.stack.size());
  const auto first = choice.stack.begin() + static_cast<std::ptrdiff_t>(own > 0 ? own - 1 : 0);
  const auto main = std::find_if(first, choice.stack.end(),
                                 [](const StackFrame& frame) { return frame.function == "main"; });
  for (const std::string& frame :
       describe_stack({first, main == choice.stack.end() ? main : main + 1})) {
    lines.push_back("    " + frame);
  }
}

std::string describe(const ExploreFailure& failure, std::size_t number) {
  std::vector<std::string> lines{fmt::format("{}. {}", number, describe_ending(failure.ending))};
  for (const FaultChoice& choice : failure.choices) add_choice(lines, choice);
  if (!failure.other_faults.empty()) {
    lines.push_back(fmt::format("  also after: {}", fmt::join(failure.other_faults, "; ")));
  }
  if (const std::string_view said = last_line_of(failure.last_errors); !said.empty()) {
    lines.push_back(fmt::format("  it said: {}", said));
  }
  lines.push_back("  log: " + failure.log.native());
  std::string text;
  for (const std::string& line : lines) text += harmless(line) + '\n';
  return text + '\n';
}

std::string describe(const ExploreResult& result) {
  std::string text;
  std::size_t found = 0;
  for (const ExploreFailure& failure : result.failures) text += describe(failure, ++found);
  return text + fmt::format("{} failure{} in {} run{}\n", found == 0 ? "no" : std::to_string(found),
                            found == 1 ? "" : "s", result.runs, result.runs == 1 ? "" : "s");
}

// Such an ending may well be the command's way to report an error.
std::set<int> statuses_with_message(const ExploreResult& result) {
  std::set<int> statuses;
  for (const ExploreFailure& failure : result.failures) {
    if (failure.ending.kind == Ending::Kind::kExited && !failure.last_errors.empty()) {
      statuses.insert(failure.ending.code);
    }
  }
  return statuses;
}

void comment_on(const ExploreResult& result, Console& console) {
  for (const ExploreFailure& failure : result.failures) {
    if (!failure.flaw.empty()) {
      console.warning(fmt::format("{} is not faithful: {}", failure.log.native(), failure.flaw));
    }
  }
  if (!result.complete) console.warning("the exploration ended early; not every fault was tried");
  if (result.missed_runs > 0) {
    console.note(fmt::format("in {} of the runs the command went another way, and missed its fault",
                             result.missed_runs));
  }
  if (const std::set<int> statuses = statuses_with_message(result); !statuses.empty()) {
    console.note(fmt::format("if the command reports errors by its status, add --accept-exit {}",
                             fmt::join(statuses, ",")));
  }
  if (!result.failures.empty()) console.suggest("report", result.failures.front().log);
}

}  // namespace

Result<int> show_result(const ExploreResult& result, bool as_json, Console& console) {
  const Result<> printed = print(as_json ? as_json_line(result) : describe(result));
  if (!printed) return printed.error();
  comment_on(result, console);
  if (!result.failures.empty()) return kStatusFound;
  return result.complete ? 0 : kStatusCannotJudge;
}

}  // namespace drec::cli
