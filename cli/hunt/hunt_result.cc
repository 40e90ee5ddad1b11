#include "cli/hunt/hunt_result.h"

#include <fmt/core.h>

#include "cli/command.h"
#include "cli/hunt/hunt_text.h"
#include "cli/json/json_parts.h"
#include "cli/printing/output.h"

namespace drec::cli {
namespace {

Json json_of_failure(const HuntFailure& failure) {
  Json perturbations = Json::array();
  for (const Perturbation& one : failure.perturbations) {
    perturbations.push_back(
        {{"kind", one.kind}, {"text", one.text}, {"stack", json_of(one.stack)}});
  }
  return {{"log", failure.log.native()},
          {"verified", failure.flaw.empty()},
          {"exit_status", failure.ending.exit_status()},
          {"timed_out", failure.ending.kind == Ending::Kind::kTimedOut},
          {"count", failure.count},
          {"first_seconds", std::chrono::duration<double>{failure.first_seen}.count()},
          {"cause", failure.cause},
          {"summary", failure.summary},
          {"location", failure.location ? json_of(*failure.location) : Json()},
          {"output", failure.output},
          {"perturbations", perturbations},
          {"minimal", failure.minimal}};
}

std::string json_line(const HuntResult& hunted) {
  Json tried = Json::object();
  for (const RunsOfKind& some : hunted.tried) tried[some.kind] = some.runs;
  Json failures = Json::array();
  for (const HuntFailure& failure : hunted.failures) failures.push_back(json_of_failure(failure));
  return to_line({{"command", hunted.command},
                  {"runs", hunted.runs},
                  {"failed_runs", hunted.failed_runs},
                  {"seconds", std::chrono::duration<double>{hunted.duration}.count()},
                  {"interrupted", hunted.interrupted},
                  {"broken", hunted.is_broken()},
                  {"tried", tried},
                  {"failures", failures}});
}

}  // namespace

Result<int> show_result(const HuntResult& hunted, bool as_json, Console& console) {
  const Result<> printed = print(as_json ? json_line(hunted) : describe_hunt(hunted));
  if (!printed) return printed.error();
  if (hunted.interrupted) console.remark("the hunt was interrupted");
  if (hunted.is_broken()) {
    console.error(
        hunted.runs == 1
            ? "the only run failed, so the command may be broken rather than flaky"
            : fmt::format("the command is broken, not flaky: all {} runs failed", hunted.runs));
  }
  if (!hunted.failures.empty()) console.suggest("report", hunted.failures.front().log);
  if (hunted.is_broken()) return kStatusCannotJudge;
  if (hunted.failed_runs > 0) return kStatusFound;
  return hunted.interrupted ? kStatusCannotJudge : 0;
}

}  // namespace drec::cli
