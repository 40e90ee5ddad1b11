#include <fmt/core.h>

#include <set>

#include "cli/json/json_parts.h"
#include "cli/printing/text.h"
#include "cli/triage/forms.h"
#include "drec/drec.h"

namespace drec::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kBase = "WORKDIR";

std::string percent_encoded(std::string_view path) {
  std::string uri;
  for (const unsigned char byte : path) {
    const bool is_plain =
        std::isalnum(byte) != 0 ||
        std::string_view{"/-._~"}.find(static_cast<char>(byte)) != std::string_view::npos;
    uri += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

// Braces would be placeholders, and brackets links.
Json message(std::string_view text) {
  std::string escaped;
  for (const char letter : harmless(text)) {
    if (letter == '{' || letter == '}') escaped += letter;
    if (letter == '[' || letter == ']') escaped += '\\';
    escaped += letter;
  }
  return {{"text", escaped}};
}

class SarifWriter {
 public:
  Json run_of(const Triage& triage) const {
    std::set<std::string> kinds;
    Json rules = Json::array();
    Json results = Json::array();
    for (const Bucket& bucket : triage.buckets) {
      const std::string& kind = bucket.crash.kind;
      if (kinds.insert(kind).second)
        rules.push_back({{"id", kind}, {"shortDescription", message(kind)}});
      results.push_back(result_of(bucket));
    }
    const Json driver{{"name", "drec"}, {"version", version()}, {"rules", rules}};
    const Json base{{"uri", "file://" + percent_encoded((here_ / "").native())}};
    return {{"tool", {{"driver", driver}}},
            {"invocations", Json::array({{{"executionSuccessful", !triage.interrupted}}})},
            {"originalUriBaseIds", {{kBase, base}}},
            {"results", results}};
  }

 private:
  // Code scanners match results to a repository by relative paths.
  Json artifact(const fs::path& path) const {
    const fs::path whole = (here_ / path).lexically_normal();
    const fs::path inside = whole.lexically_relative(here_);
    if (inside.empty() || *inside.begin() == "..") {
      return {{"uri", "file://" + percent_encoded(whole.native())}};
    }
    return {{"uri", percent_encoded(inside.native())}, {"uriBaseId", kBase}};
  }

  Json location_of(const StackFrame& frame) const {
    Json location = Json::object();
    if (frame.file || frame.module) {
      Json& place = location["physicalLocation"];
      place["artifactLocation"] = artifact(frame.file ? *frame.file : *frame.module);
      if (frame.line) place["region"] = {{"startLine", *frame.line}};
      if (!frame.file && frame.offset) place["address"] = {{"absoluteAddress", *frame.offset}};
    }
    if (frame.function) {
      location["logicalLocations"].push_back(
          {{"fullyQualifiedName", *frame.function}, {"kind", "function"}});
    }
    return location;
  }

  Json result_of(const Bucket& bucket) const {
    Json result{{"ruleId", bucket.crash.kind},
                {"level", "error"},
                {"message", message(bucket.crash.title)},
                {"partialFingerprints", {{"drecBucket/v1", bucket.id}}},
                {"occurrenceCount", bucket.inputs.size()}};
    for (const CrashSite* site : sites_of(bucket.crash)) {
      Json frames = Json::array();
      for (const StackFrame& frame : site->stack)
        frames.push_back({{"location", location_of(frame)}});
      result["stacks"].push_back({{"message", message(site->role)}, {"frames", frames}});
      if (!site->location) continue;
      Json location = location_of(*site->location);
      location["message"] = message(site->role + " here");
      result[site == &bucket.crash.fault ? "locations" : "relatedLocations"].push_back(location);
    }
    for (const auto& [what, file] : {std::pair{"input", &bucket.example},
                                     {"minimized input", &bucket.minimized},
                                     {"log", &bucket.log}}) {
      if (file->empty()) continue;
      result["attachments"].push_back(
          {{"description", message(what)}, {"artifactLocation", artifact(*file)}});
    }
    return result;
  }

  fs::path here_ = fs::current_path();
};

}  // namespace

std::string triage_sarif(const Triage& triage) {
  return to_line({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                  {"version", "2.1.0"},
                  {"runs", Json::array({SarifWriter{}.run_of(triage)})}});
}

}  // namespace drec::cli
