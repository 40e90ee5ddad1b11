#include "cli/compare/comparison_json.h"

#include <fmt/core.h>

#include "cli/json/json_path.h"

namespace drec::cli {
namespace {

using cli::json_of;

Json json_of(const CompareInput& input, const Comparison& comparison) {
  if (comparison.variables.empty()) return json_of_path(input.file, comparison.folder);
  Json values;
  for (std::size_t nth = 0; nth < input.values.size(); ++nth) {
    values[comparison.variables[nth].name] = input.values[nth];
  }
  return values;
}

Json json_of(const CompareExample::Run& run) {
  return {{"exit_status", run.ending.exit_status()},
          {"timed_out", run.ending.kind == Ending::Kind::kTimedOut},
          {"excerpt", run.excerpt},
          {"log", null_if_empty(run.log.native())}};
}

Json json_of(const CompareExample& example, const Comparison& comparison) {
  const std::optional<Difference>& difference = example.first_difference;
  return {{"index", example.index},
          {"input", json_of(example.input, comparison)},
          {"differs_in", null_if_empty(example.differs_in)},
          {"old", json_of(example.old_run)},
          {"new", json_of(example.new_run)},
          {"first_difference", difference ? json_of(*difference) : Json()},
          {"problem", null_if_empty(example.problem)}};
}

// Written directly, since there can be as many as inputs. The names need no escapes.
void append_ranges(std::string& line, const Comparison& comparison) {
  for (const auto& range : comparison.ranges) {
    if (&range != comparison.ranges.data()) line += ',';
    for (std::size_t nth = 0; nth < range.size(); ++nth) {
      line += fmt::format(R"({}"{}":[{},{}])", nth == 0 ? '{' : ',', comparison.variables[nth].name,
                          range[nth].low, range[nth].high);
    }
    line += '}';
  }
}

}  // namespace

std::string json_line(const Comparison& comparison) {
  const auto& interval = comparison.confidence_interval;
  const auto share = [&](std::uint64_t count) {
    return static_cast<double>(count) / static_cast<double>(comparison.total);
  };
  const bool is_of_all = interval || comparison.tried == comparison.total;
  Json result{
      {"total", comparison.total},
      {"different", comparison.different},
      {"exact", comparison.exact},
      {"confidence_interval", interval ? Json{interval->low, interval->high} : Json()},
      {"share", is_of_all ? Json(share(comparison.different)) : Json()},
      {"share_interval", interval ? Json{share(interval->low), share(interval->high)} : Json()},
      {"sampled", comparison.sampled},
      {"interrupted", comparison.interrupted},
      {"shard", Json{comparison.shard.number, comparison.shard.count}},
      {"folder", null_if_empty(comparison.folder.native())},
      {"tried", comparison.tried},
      {"found", comparison.found},
      {"outside_ranges", comparison.outside_ranges},
      {"skipped_files", comparison.skipped_files}};
  for (const auto& [name, tally] :
       {std::pair{"unstable", &comparison.unstable}, std::pair{"timed_out", &comparison.timed_out},
        std::pair{"forgiven", &comparison.forgiven}}) {
    result[name] = tally->count;
    result[fmt::format("first_{}", name)] =
        tally->first ? json_of(*tally->first, comparison) : Json();
  }
  Json& examples = result["examples"] = Json::array();
  for (const CompareExample& each : comparison.examples)
    examples.push_back(json_of(each, comparison));
  result["inputs"] = json_of_paths(comparison.files, comparison.folder);

  std::string line = to_line(result);
  line.resize(line.rfind('}'));
  line += R"(,"ranges":[)";
  append_ranges(line, comparison);
  return line + "]}\n";
}

}  // namespace drec::cli
