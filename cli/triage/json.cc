#include "cli/json/json_path.h"
#include "cli/triage/forms.h"

namespace drec::cli {
namespace {

namespace fs = std::filesystem;

Json location_of(const CrashSite& site) { return site.location ? json_of(*site.location) : Json(); }

Json json_of_site(const std::optional<CrashSite>& site) {
  if (!site) return {};
  return {{"role", site->role}, {"location", location_of(*site)}, {"stack", json_of(site->stack)}};
}

Json json_of_bucket(const Bucket& bucket, const fs::path& folder) {
  const Crash& crash = bucket.crash;
  return {{"id", bucket.id},
          {"title", crash.title},
          {"kind", crash.kind},
          {"inputs", json_of_paths(bucket.inputs, folder)},
          {"example", json_of_path(bucket.example, folder)},
          {"log", null_if_empty(bucket.log)},
          {"minimized", null_if_empty(bucket.minimized)},
          {"location", location_of(crash.fault)},
          {"stack", json_of(crash.fault.stack)},
          {"origin", json_of_site(crash.origin)},
          {"deallocation", json_of_site(crash.deallocation)},
          {"allocation", json_of_site(crash.allocation)}};
}

}  // namespace

std::string triage_json(const Triage& triage) {
  const fs::path& folder = triage.folder;
  Json buckets = Json::array();
  for (const Bucket& bucket : triage.buckets) buckets.push_back(json_of_bucket(bucket, folder));
  Json skipped = Json::array();
  for (const auto& [input, reason] : triage.skipped) {
    skipped.push_back({{"input", json_of_path(input, folder)}, {"reason", reason}});
  }
  return to_line({{"command", triage.command},
                  {"folder", folder.native()},
                  {"buckets", std::move(buckets)},
                  {"not_reproduced", json_of_paths(triage.not_reproduced, folder)},
                  {"flaky", json_of_paths(triage.flaky, folder)},
                  {"hangs", json_of_paths(triage.hangs, folder)},
                  {"skipped", std::move(skipped)},
                  {"reused", triage.reused},
                  {"pending", triage.pending},
                  {"interrupted", triage.interrupted}});
}

}  // namespace drec::cli
