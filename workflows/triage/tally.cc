#include "workflows/triage/tally.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/overloaded.h"
#include "logformat/chunk.h"

namespace drec::triaging {
namespace {

namespace fs = std::filesystem;

template <typename Kept>
const Kept* find_in(const std::map<ContentKey, Kept>& all, const ContentKey& input) {
  const auto found = all.find(input);
  return found == all.end() ? nullptr : &found->second;
}

}  // namespace

void Tally::add(Entry entry) {
  std::visit(Overloaded{
                 [&](Plan& plan) { plan_ = std::move(plan); },
                 [&](Finding& finding) {
                   Outcome& outcome = outcomes_[finding.input] = {finding.behaviour, nullptr};
                   if (finding.behaviour != Behaviour::kCrashes) return;
                   const auto [cause, is_new] =
                       causes_.try_emplace(std::move(finding.diagnosis.cause));
                   if (is_new || finding.input < cause->second.input) {
                     cause->second = {finding.input, std::move(finding.diagnosis.crash)};
                   }
                   outcome.cause = &*cause;
                 },
                 [&](KeptLog& log) { logs_[log.input] = log; },
                 [&](KeptMinimum& minimum) { minima_[minimum.input] = minimum; },
             },
             entry);
}

std::optional<Behaviour> Tally::behaviour_of(const ContentKey& input) const {
  const Outcome* outcome = find_in(outcomes_, input);
  return outcome == nullptr ? std::nullopt : std::optional{outcome->behaviour};
}

const KeptLog* Tally::log_of(const ContentKey& input) const { return find_in(logs_, input); }

const KeptMinimum* Tally::minimum_of(const ContentKey& input) const {
  return find_in(minima_, input);
}

void Tally::check_files(const fs::path& folder) {
  const auto is_gone = [&](const auto& kept) {
    std::error_code ignored;
    return !fs::exists(folder / kept.second.file, ignored);
  };
  std::erase_if(logs_, is_gone);
  std::erase_if(minima_, is_gone);
}

// Only the inputs that are listed now have a say.
std::map<std::size_t, Tally::Group> Tally::groups() const {
  std::vector<const Cause*> causes;
  std::map<const Cause*, std::size_t> indices;
  std::vector<Example> crashes;
  for (const Input& input : plan_.listing.inputs) {
    const Outcome* outcome = find_in(outcomes_, input.key);
    if (outcome == nullptr || outcome->cause == nullptr) continue;
    const auto& [cause, described] = *outcome->cause;
    if (indices.emplace(&cause, causes.size()).second) causes.push_back(&cause);
    crashes.push_back({&input, &cause, &described.crash});
  }
  const std::vector<Membership> memberships = group_causes(causes);
  std::map<std::size_t, Group> groups;
  for (const Example& crash : crashes) {
    const Membership membership = memberships[indices[crash.cause]];
    Group& group = groups[membership.group];
    const std::string_view tie = *std::ranges::min_element(crash.cause->ties);
    if (group.inputs.empty() || crash.input->key < group.example.input->key) group.example = crash;
    if (group.inputs.empty() || tie < group.least_tie) group.least_tie = tie;
    group.bucket = membership.bucket;
    group.inputs.push_back(crash.input);
  }
  return groups;
}

std::vector<Tally::Example> Tally::examples(bool of_every_group) const {
  std::vector<Example> examples;
  for (const auto& [index, group] : groups()) {
    if (of_every_group || group.bucket == index) examples.push_back(group.example);
  }
  return examples;
}

std::vector<Bucket> Tally::buckets(const fs::path& folder) const {
  const fs::path root = plan_.listing.usable_root();
  std::map<std::size_t, Bucket> by_group;
  for (const auto& [index, group] : groups()) {
    Bucket& bucket = by_group[group.bucket];
    for (const Input* input : group.inputs) bucket.inputs.push_back(path_of(*input, root));
    if (group.bucket != index) continue;
    const Input& example = *group.example.input;
    const KeptLog* log = log_of(example.key);
    bucket.id = fmt::format("{:016x}", logformat::checksum(bytes_in(group.least_tie)));
    bucket.example = path_of(example, root);
    bucket.crash = log != nullptr ? log->crash : *group.example.crash;
    if (log != nullptr)
      std::tie(bucket.log, bucket.output) = std::pair{folder / log->file, log->output};
    if (const KeptMinimum* minimum = minimum_of(example.key))
      bucket.minimized = folder / minimum->file;
  }
  std::vector<Bucket> buckets;
  for (auto& [index, bucket] : by_group) {
    std::ranges::sort(bucket.inputs);
    buckets.push_back(std::move(bucket));
  }
  std::ranges::sort(buckets, [](const Bucket& one, const Bucket& other) {
    if (one.inputs.size() != other.inputs.size()) return one.inputs.size() > other.inputs.size();
    return std::tie(one.crash.title, one.id) < std::tie(other.crash.title, other.id);
  });
  return buckets;
}

Triage Tally::result(const fs::path& folder) const {
  const fs::path root = plan_.listing.usable_root();
  Triage result{folder, plan_.command, buckets(folder)};
  for (const Input& input : plan_.listing.inputs) {
    const std::optional<Behaviour> behaviour = behaviour_of(input.key);
    if (!input.why_skipped.empty()) {
      result.skipped.push_back({path_of(input, root), input.why_skipped});
    } else if (!behaviour) {
      ++result.pending;
    } else if (behaviour != Behaviour::kCrashes) {
      (behaviour == Behaviour::kFlaky   ? result.flaky
       : behaviour == Behaviour::kHangs ? result.hangs
                                        : result.not_reproduced)
          .push_back(path_of(input, root));
    }
  }
  return result;
}

std::string stem_for(const Tally::Example& example) {
  constexpr std::size_t kLongestKind = 40;
  return fmt::format("{}-{:08x}", example.crash->kind.substr(0, kLongestKind),
                     static_cast<std::uint32_t>(example.input->key.low));
}

}  // namespace drec::triaging
