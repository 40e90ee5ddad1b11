#include "workflows/explore/entries.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "workflows/campaign/encoding.h"

namespace drec {

template <typename Archive>
void serialize(Archive& archive, FaultChoice& choice) {
  archive(choice.fault, choice.call, choice.stack, choice.own_frame, choice.event);
}

template <typename Archive>
void serialize(Archive& archive, ExploreFailure& failure) {
  std::string log = failure.log;
  archive(log, failure.flaw, failure.ending, failure.choices, failure.other_faults,
          failure.last_errors);
  if constexpr (Archive::is_loading::value) failure.log = log;
}

namespace exploring {

template <typename Archive>
void serialize(Archive& archive, Entry& entry) {
  archive(entry.suspect, entry.runs, entry.missed_runs, entry.failure, entry.leaves_depth_out);
}

namespace {

// As they stand in the source.
auto rank_of(const std::pair<std::uint64_t, ExploreFailure>& failed) {
  const std::vector<FaultChoice>& choices = failed.second.choices;
  StackFrame own;
  if (!choices.empty() && choices[0].own_frame.value_or(SIZE_MAX) < choices[0].stack.size()) {
    own = choices[0].stack[choices[0].own_frame.value_or(0)];
  }
  return std::tuple{choices.size(), own.file, own.line, own.offset, failed.first};
}

}  // namespace

LedgerHead head_of(const ExploreOptions& options) {
  const Faults& faults = options.faults;
  const std::set<int> statuses{options.accepted_statuses.begin(), options.accepted_statuses.end()};
  return {"explore",
          encode(options.command, faults.eintr, faults.short_io, faults.errors, faults.alloc,
                 options.depth, std::vector<int>{statuses.begin(), statuses.end()},
                 options.campaign.cpu),
          options.campaign.shard};
}

std::string encode_entry(const Entry& entry) { return encode(entry); }
Result<Entry> decode_entry(const std::string& bytes) { return decode<Entry>(bytes); }

void Tally::add(Entry entry) {
  counts_.runs += entry.runs;
  counts_.missed_runs += entry.missed_runs;
  lacks_depth_ |= entry.leaves_depth_out;
  if (entry.failure) failed_.emplace_back(entry.suspect, *std::move(entry.failure));
}

ExploreResult Tally::finish(const std::filesystem::path& folder, bool is_finished) && {
  std::ranges::sort(failed_, {}, rank_of);
  ExploreResult result = std::move(counts_);
  result.folder = folder;
  result.complete = is_finished && !lacks_depth_;
  result.interrupted = !is_finished;
  for (auto& [suspect, failure] : failed_) {
    failure.log = folder / failure.log;
    result.failures.push_back(std::move(failure));
  }
  return result;
}

}  // namespace exploring
}  // namespace drec
