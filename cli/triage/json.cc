#include <fmt/core.h>

#include "cli/json_parts.h"
#include "cli/text.h"
#include "cli/triage/forms.h"

namespace drec::cli {
namespace {

namespace fs = std::filesystem;

// JSON cannot spell a name that is not UTF-8, so it gets a link that leads there.
Json json_of_input(const fs::path& input, const fs::path& folder) {
  constexpr std::size_t kLongestName = 200;
  const std::string& name = input.native();
  if (harmless(name) == name || Json::parse(to_line(name)) == name) return name;
  const std::string spelled = harmless(input.filename().native().substr(0, kLongestName / 4));
  const fs::path link =
      folder / "links" / fmt::format("{:016x}", std::hash<std::string>{}(name)) / spelled;
  std::error_code error;
  fs::create_directories(link.parent_path(), error);
  fs::remove(link, error);
  fs::create_symlink(fs::absolute(input, error), link, error);
  return error ? name : link.native();
}

Json json_of_inputs(const std::vector<fs::path>& inputs, const fs::path& folder) {
  Json list = Json::array();
  for (const fs::path& input : inputs) list.push_back(json_of_input(input, folder));
  return list;
}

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
          {"inputs", json_of_inputs(bucket.inputs, folder)},
          {"example", json_of_input(bucket.example, folder)},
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
    skipped.push_back({{"input", json_of_input(input, folder)}, {"reason", reason}});
  }
  return to_line({{"command", triage.command},
                  {"folder", folder.native()},
                  {"buckets", std::move(buckets)},
                  {"not_reproduced", json_of_inputs(triage.not_reproduced, folder)},
                  {"flaky", json_of_inputs(triage.flaky, folder)},
                  {"hangs", json_of_inputs(triage.hangs, folder)},
                  {"skipped", std::move(skipped)},
                  {"reused", triage.reused},
                  {"pending", triage.pending},
                  {"interrupted", triage.was_stopped}});
}

}  // namespace drec::cli
