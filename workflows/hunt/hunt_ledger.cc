#include "workflows/hunt/hunt_ledger.h"

#include <algorithm>
#include <cereal/types/map.hpp>
#include <tuple>

#include "base/error.h"
#include "workflows/campaign/encoding.h"

namespace drec {

template <typename Archive>
void serialize(Archive& archive, Perturbation& perturbation) {
  archive(perturbation.kind, perturbation.text, perturbation.stack);
}

template <typename Archive>
void serialize(Archive& archive, HuntFailure& failure) {
  std::string log = failure.log;
  archive(log, failure.first_seen, failure.flaw, failure.ending, failure.cause, failure.summary,
          failure.location, failure.output, failure.perturbations, failure.minimal);
  failure.log = log;
}

namespace hunting {

template <typename Archive>
void serialize(Archive& archive, Tally& tally) {
  archive(tally.runs, tally.duration, tally.tried, tally.failed, tally.examples);
}

namespace {

// The lower, the more it tells.
auto rank_of(const HuntFailure& failure) {
  return std::tuple{!failure.flaw.empty(), !failure.minimal, failure.perturbations.size(),
                    failure.summary};
}

}  // namespace

void Tally::add(const Tally& other) {
  runs += other.runs;
  duration += other.duration;
  for (const auto& [kind, count] : other.tried) tried[kind] += count;
  for (const auto& [signature, count] : other.failed) failed[signature] += count;
  for (const auto& [signature, example] : other.examples) {
    HuntFailure& kept = examples.try_emplace(signature, example).first->second;
    const auto first_seen = std::min(kept.first_seen, example.first_seen);
    if (rank_of(example) < rank_of(kept)) kept = example;
    kept.first_seen = first_seen;
  }
}

std::uint64_t Tally::failed_runs() const {
  std::uint64_t total = 0;
  for (const auto& [signature, count] : failed) total += count;
  return total;
}

LedgerHead head_of(const HuntOptions& options) {
  return {"hunt",
          encode(options.command, options.runs, options.all, options.campaign.timeout,
                 options.campaign.cpu),
          options.campaign.shard};
}

Result<std::vector<std::string>> command_in(const LedgerHead& head) {
  return decode<std::vector<std::string>>(head.job);
}

std::string encode_tally(const Tally& tally) { return encode(tally); }
Result<Tally> decode_tally(const std::string& entry) { return decode<Tally>(entry); }

HuntResult result_of(const Tally& tally, const std::filesystem::path& folder) {
  HuntResult result;
  result.folder = folder;
  result.runs = tally.runs;
  result.failed_runs = tally.failed_runs();
  result.duration = tally.duration;
  for (const auto& [kind, runs] : tally.tried) result.tried.push_back({kind, runs});
  for (const auto& [signature, count] : tally.failed) {
    const auto example = tally.examples.find(signature);
    if (example == tally.examples.end()) continue;
    HuntFailure& failure = result.failures.emplace_back(example->second);
    failure.count = count;
    failure.log = folder / failure.log;
  }
  std::ranges::stable_sort(result.failures, std::greater{}, &HuntFailure::count);
  return result;
}

}  // namespace hunting
}  // namespace drec
