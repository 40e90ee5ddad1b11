#include "cli/hunt/hunt_json.h"

#include "cli/json_parts.h"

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
          {"minimal", failure.is_minimal}};
}

}  // namespace

std::string json_line(const HuntResult& hunted) {
  Json tried = Json::object();
  for (const RunsOfKind& some : hunted.tried) tried[some.kind] = some.runs;
  Json failures = Json::array();
  for (const HuntFailure& failure : hunted.failures) failures.push_back(json_of_failure(failure));
  return to_line({{"command", hunted.command},
                  {"runs", hunted.runs},
                  {"failed_runs", hunted.failed_runs},
                  {"seconds", std::chrono::duration<double>{hunted.duration}.count()},
                  {"complete", hunted.is_complete},
                  {"broken", hunted.is_broken()},
                  {"tried", tried},
                  {"failures", failures}});
}

}  // namespace drec::cli
